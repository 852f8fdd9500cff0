package operator

import "streamsql/dyntable/state"

// KeyTTL tells an operator which keys no row has touched for the job's state_ttl.
// It keeps each key's last touch, and one timer for it, until the key expires.
type KeyTTL struct {
	ctx     *Context
	touched *state.Map
	timers  *state.Timers
	now     []byte
}

// NewKeyTTL takes the next map and timers of the node's state.
func NewKeyTTL(c *Context) *KeyTTL {
	return &KeyTTL{ctx: c, touched: c.State.Map(), timers: c.State.Timers()}
}

// Touch notes the keys of a batch.
func (t *KeyTTL) Touch(keys *state.Keys) {
	if t.ctx.TTL == 0 {
		return
	}
	for i, h := range keys.Hashes {
		t.TouchKey(h, keys.Key(i))
	}
}

// TouchKey notes one key.
func (t *KeyTTL) TouchKey(h state.Hash, key []byte) {
	if t.ctx.TTL == 0 {
		return
	}
	t.now = state.AppendTime(t.now[:0], t.ctx.Env.Now)
	id, added := t.touched.Add(h, key, len(t.now))
	if t.touched.Set(id, t.now); added {
		t.timers.Set(Shift(t.ctx.Env.Now, t.ctx.TTL), h, key)
	}
}

// Expire passes each expired key to drop.
func (t *KeyTTL) Expire(drop func(h state.Hash, key []byte) error) error {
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
	t.ctx.WakeFor(t.timers)
	return err
}
