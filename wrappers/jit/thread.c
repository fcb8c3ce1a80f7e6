//go:build cgo && (linux || windows)

// Starts a detached thread with a stack of a chosen size, and enters Go on it.
#include "_cgo_export.h"

#ifdef _WIN32
#include <windows.h>

static DWORD WINAPI enter(void *work) {
	cudagen_jit_run((uintptr_t)work);
	return 0;
}

int cudagen_jit_start_thread(uintptr_t work, size_t stack) {
	HANDLE thread = CreateThread(NULL, stack, enter, (void *)work, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
	if (!thread) return (int)GetLastError();
	CloseHandle(thread);
	return 0;
}
#else
#include <pthread.h>

static void *enter(void *work) {
	cudagen_jit_run((uintptr_t)work);
	return NULL;
}

int cudagen_jit_start_thread(uintptr_t work, size_t stack) {
	pthread_attr_t attributes;
	pthread_t thread;
	int status = pthread_attr_init(&attributes);
	if (status) return status;
	status = pthread_attr_setstacksize(&attributes, stack);
	if (!status) status = pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (!status) status = pthread_create(&thread, &attributes, enter, (void *)work);
	pthread_attr_destroy(&attributes);
	return status;
}
#endif
