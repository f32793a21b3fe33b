package reconciler

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

// Session is the engine and the driver of one stack. It is reused for as long as the credentials and settings stay the same.
type Session struct {
	*engine.Engine
	Driver   cloud.Driver
	settings []any
	// settled is the time by which the cloud shows the last writes of an earlier process, or of a run that was cut short.
	settled time.Time
	// standstills has an entry for each unfinished object.
	standstills map[standstillKey]standstill
	progress    progress
	// other is the session that ForStack returned last.
	other *Session
}

func newSession(driver cloud.Driver, options engine.Options) *Session {
	s := &Session{Engine: engine.New(driver, options), Driver: driver, standstills: map[standstillKey]standstill{}}
	s.settled = time.Now().Add(s.SettleTime)
	return s
}

// ForStack returns a session of another stack with the same credentials. It is kept, so that its settle time passes only once.
func (s *Session) ForStack(name string) *Session {
	if s.other == nil || s.other.Stack != name {
		options := s.Options
		options.Stack = name
		s.other = newSession(s.Driver, options)
	}
	return s.other
}

// Open returns the request's session, or the condition that says why there is none.
func (p *Pass) Open(ctx context.Context, stack *v1alpha1.Stack, manager string, secret *corev1.Secret) (*Session, *metav1.Condition) {
	spec := *stack.Spec.DeepCopy()
	settings := []any{stack.Name, manager, spec.OpenStack, spec.AWS, spec.SettleTime, cloud.Hash(32, fmt.Sprintf("%q", secret.Data))}
	if s, found := p.sessions.Load(p.Request); found && equality.Semantic.DeepEqual(s.(*Session).settings, settings) {
		return s.(*Session), nil
	}
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	driver, err := p.connect(ctx, spec, secret)
	if err != nil {
		return nil, p.ConditionOf(fmt.Errorf("logging in with the Secret %s: %w", secret.Name, err))
	}
	if p.WrapDriver != nil {
		driver = p.WrapDriver(driver)
	}
	s := newSession(driver, connect.Options(stack, engine.Options{Manager: manager, Holder: p.Holder, Wording: p.wording}))
	s.settings = settings
	p.sessions.Store(p.Request, s)
	return s, nil
}

// Observe reads the stack from the marks in the cloud, whoever manages it.
func (s *Session) Observe(ctx context.Context) (*engine.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	return s.Status(ctx, nil)
}

// ObservedObjects returns the objects that Observe finds, without the Stack.
func (s *Session) ObservedObjects(ctx context.Context) ([]v1alpha1.Object, error) {
	plan, err := s.Observe(ctx)
	if err != nil {
		return nil, err
	}
	return report.Objects(plan)[1:], nil
}

// Find is the driver's, within RunTimeout.
func (s *Session) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	return s.Driver.Find(ctx, selector)
}
