// The numbers and layouts of stream attributes and green contexts.
#include "abi.h"

enum {
	FK_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY = 3,
	FK_SYNC_POLICY_AUTO = 1,
};

// The oldest toolkits lack these, so the tests that go through the bindings check them.
#define FK_DEV_RESOURCE_TYPE_SM 1
#define FK_GREEN_CTX_DEFAULT_STREAM 1

typedef struct {
	int type;
	char internal[92];
	unsigned multiprocessors;
	char rest[44];
} fk_resource;
