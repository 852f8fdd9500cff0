package operator

import "streamsql/dyntable/state"

// keyTTL tells an operator which keys no row has touched for the job's state_ttl.
// It keeps each key's last touch, and one timer for it, until the key expires.
type keyTTL struct {
	ctx     *Context
	touched *state.Map
	timers  *state.Timers
	now     []byte
}

func newKeyTTL(c *Context) *keyTTL {
	return &keyTTL{ctx: c, touched: c.State.Map(), timers: c.State.Timers()}
}

// touch notes the keys of a batch.
func (t *keyTTL) touch(keys *state.Keys) {
	if t.ctx.TTL == 0 {
		return
	}
	for i, h := range keys.Hashes {
		t.touchKey(h, keys.Key(i))
	}
}

func (t *keyTTL) touchKey(h state.Hash, key []byte) {
	if t.ctx.TTL == 0 {
		return
	}
	t.now = state.AppendTime(t.now[:0], t.ctx.Env.Now)
	id, added := t.touched.Add(h, key, len(t.now))
	if t.touched.Set(id, t.now); added {
		t.timers.Set(Shift(t.ctx.Env.Now, t.ctx.TTL), h, key)
	}
}

// expire passes each expired key to drop.
func (t *keyTTL) expire(drop func(h state.Hash, key []byte) error) error {
	now, ttl := t.ctx.Env.Now, t.ctx.TTL
	err := t.timers.Fire(now, func(_ int64, h state.Hash, key []byte) error {
		id := t.touched.Find(h, key)
		if deadline := Shift(state.ReadTime(t.touched.Value(id)), ttl); ttl > 0 && deadline > now {
			t.timers.Set(deadline, h, key)
			return nil
		}
		if t.touched.Delete(id); ttl == 0 {
			return nil
		}
		return drop(h, key)
	})
	t.ctx.wakeFor(t.timers)
	return err
}
