package cloud

import "context"

type noPauses struct{}

// WithoutPauses returns the context of a run that may not sleep, because its caller comes back instead.
func WithoutPauses(ctx context.Context) context.Context {
	return context.WithValue(ctx, noPauses{}, true)
}

// MayPause is false for a context that WithoutPauses made.
func MayPause(ctx context.Context) bool { return ctx.Value(noPauses{}) == nil }
