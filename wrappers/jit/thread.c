//go:build cgo && (linux || windows)

// Starts a thread with a stack of a chosen size, enters Go on it, and waits for its end.
#include "_cgo_export.h"

#ifdef _WIN32
#include <windows.h>

static DWORD WINAPI enter(void *work) {
	cudagen_jit_run((uintptr_t)work);
	return 0;
}

int cudagen_jit_start_thread(uintptr_t work, size_t stack, uintptr_t *started) {
	HANDLE thread = CreateThread(NULL, stack, enter, (void *)work, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
	if (!thread) return (int)GetLastError();
	*started = (uintptr_t)thread;
	return 0;
}

void cudagen_jit_join_thread(uintptr_t thread) {
	WaitForSingleObject((HANDLE)thread, INFINITE);
	CloseHandle((HANDLE)thread);
}
#else
#include <pthread.h>

static void *enter(void *work) {
	cudagen_jit_run((uintptr_t)work);
	return NULL;
}

int cudagen_jit_start_thread(uintptr_t work, size_t stack, uintptr_t *started) {
	pthread_attr_t attributes;
	pthread_t thread;
	int status = pthread_attr_init(&attributes);
	if (status) return status;
	status = pthread_attr_setstacksize(&attributes, stack);
	if (!status) status = pthread_create(&thread, &attributes, enter, (void *)work);
	if (!status) *started = (uintptr_t)thread;
	pthread_attr_destroy(&attributes);
	return status;
}

void cudagen_jit_join_thread(uintptr_t thread) { pthread_join((pthread_t)thread, NULL); }
#endif
