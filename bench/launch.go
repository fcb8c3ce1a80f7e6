package main

/*
#include <pthread.h>
#include <stdint.h>

typedef struct {
	uintptr_t launch, synchronize, set_current, context, kernel, stream;
	int n, status;
} job;

static void *run_job(void *data) {
	typedef int launch_kernel(uintptr_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, uintptr_t, void **, void **);
	job j = *(job *)data;
	uint64_t x = 0, y = 0;
	float scale = 2;
	int32_t count = 0;
	void *args[] = {&x, &y, &scale, &count};
	if (j.set_current) j.status = ((int (*)(uintptr_t))j.set_current)(j.context);
	while (j.n-- > 0 && !j.status) {
		j.status = ((launch_kernel *)j.launch)(j.kernel, 1, 1, 1, 32, 1, 1, 0, j.stream, args, 0);
		if (j.synchronize && !j.status) j.status = ((int (*)(uintptr_t))j.synchronize)(j.stream);
	}
	((job *)data)->status = j.status;
	return 0;
}

static int run_here(job j) { return run_job(&j), j.status; }

static int run_threads(job *jobs, int count) {
	pthread_t threads[count];
	int started = 0, status = 0;
	while (started < count && pthread_create(&threads[started], 0, run_job, &jobs[started]) == 0) started++;
	for (int i = 0; i < started; i++) {
		pthread_join(threads[i], 0);
		if (!status) status = jobs[i].status;
	}
	return started < count ? 999 : status;
}
*/
import "C"

import (
	"errors"
	"sync"
)

func init() {
	register(group{name: "launch", needsGPU: true, run: withScene(func(s *scene) error {
		l := s.newLane()
		return s.compare(
			row{
				name: "checked launch", ours: s.launches(l, false), baseline: []loop{s.launchesByHand(l)},
				target: target{atMost: 1.05, noAllocs: true}, n: launchBatch,
			},
			row{
				name: "the same, on other buffers each time", ours: s.launchesInTurn(l, s.newLane()),
				baseline: []loop{s.launchesByHand(l)}, target: target{noAllocs: true}, n: launchBatch,
			},
			s.parallelLaunches(16),
			row{
				name: "launch, then a cancellable wait", ours: s.launches(l, true), baseline: []loop{s.launchesInC(l, true)},
				target: target{atMost: 1.15}, n: 200,
			})
	})})
}

func (s *scene) launches(l lane, wait bool) loop {
	config := s.empty.Grid(1).Block(32)
	return func(n int) error {
		for i := range n {
			err := config.Launch(l.stream, l.x, l.y, float32(2), int32(i))
			if wait && err == nil {
				err = l.stream.Wait(s.ctx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// launchesInTurn needs an event after each launch, so that a wait for one pair of buffers is not for the other's work.
func (s *scene) launchesInTurn(l, other lane) loop {
	config, lanes := s.empty.Grid(1).Block(32), [2]lane{l, other}
	return func(n int) error {
		for i := range n {
			if err := config.Launch(l.stream, lanes[i%2].x, lanes[i%2].y, float32(2), int32(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s *scene) launchesByHand(l lane) loop {
	fromC, err := launchFromC(s.raw, l.raw)
	s.note(err)
	return s.inC(byHand(fromC))
}

func (s *scene) job(l lane) C.job {
	return C.job{launch: C.uintptr_t(s.symbol("cuLaunchKernel")), kernel: C.uintptr_t(s.raw), stream: C.uintptr_t(l.raw)}
}

func (s *scene) launchesInC(l lane, wait bool) loop {
	j := s.job(l)
	if wait {
		j.synchronize = C.uintptr_t(s.symbol("cuStreamSynchronize"))
	}
	return s.inC(func(n int) error {
		j.n = C.int(n)
		return cError(C.run_here(j))
	})
}

func (s *scene) parallelLaunches(width int) row {
	loops, jobs := make([]loop, width), make([]C.job, width)
	for i := range width {
		l := s.newLane()
		loops[i], jobs[i] = s.launches(l, false), s.job(l)
		jobs[i].set_current, jobs[i].context = C.uintptr_t(s.symbol("cuCtxSetCurrent")), C.uintptr_t(s.gpu.context)
	}
	goroutines := func(n int) error {
		var wg sync.WaitGroup
		errs := make([]error, width)
		for i, l := range loops {
			wg.Go(func() { errs[i] = l(n / width) })
		}
		wg.Wait()
		return errors.Join(errs...)
	}
	threads := func(n int) error {
		for i := range jobs {
			jobs[i].n = C.int(n / width)
		}
		return cError(C.run_threads(&jobs[0], C.int(width)))
	}
	return row{
		name: "the same from 16 goroutines", ours: goroutines, baseline: []loop{threads},
		target: target{atLeast: 0.95}, n: width * launchBatch, rounds: 31,
	}
}
