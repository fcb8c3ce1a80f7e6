package staging

import "github.com/cudagen/cudagen/wrappers/internal/core"

const (
	maxLanes     = 16
	laneSlotSize = 2 << 20
)

// A lane moves chunks through two slots: the CPU works on one while the GPU works on the other.
type lane struct {
	slots []*slot // none until it is first used
	turn  int
}

func (l *lane) run(j *job, a *area) (err error) {
	if l.slots == nil {
		if l.slots, err = a.newSlots(j.ctx, 2, laneSlotSize); err != nil {
			return err
		}
	}
	if j.Way == Up {
		return l.upload(j)
	}
	return l.download(j)
}

// next returns the lane's other slot, once that is free.
func (l *lane) next(j *job) (*slot, error) {
	if err := j.ctx.Err(); err != nil {
		return nil, err
	}
	l.turn ^= 1
	s := l.slots[l.turn]
	return s, s.busy.Wait(j.ctx)
}

func (j *job) queue(s *slot, lo, hi int) error {
	err := s.queue(j.ctx, &core.Work{Timeline: j.stream}, j.Copy, lo, hi)
	s.busy.Want()
	return err
}

func (l *lane) upload(j *job) error {
	var last core.Point
	for lo, hi, ok := j.next(); ok; lo, hi, ok = j.next() {
		s, err := l.next(j)
		if err != nil {
			return err
		}
		copy(s.host, j.Data[lo:hi])
		if err := j.queue(s, lo, hi); err != nil {
			return err
		}
		last = s.busy
	}
	return last.Wait(j.ctx)
}

func (l *lane) download(j *job) error {
	var arriving *slot
	var into []byte
	for {
		lo, hi, more := j.next()
		var s *slot
		var err error
		if more {
			if s, err = l.next(j); err == nil {
				err = j.queue(s, lo, hi)
			}
		}
		if arriving != nil && err == nil {
			err = arriving.busy.Wait(j.ctx)
		}
		if err != nil {
			return err
		}
		if arriving != nil {
			copy(into, arriving.host)
		}
		if !more {
			return nil
		}
		arriving, into = s, j.Data[lo:hi]
	}
}
