package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// octavia is the driver of a cloud whose balancers have providers.
type octavia interface {
	SoleProvider(context.Context) (string, error)
}

// readProviders asks the cloud what no flag says, since the rules and checks of a Service depend on its balancer's provider.
func (p *pass) readProviders(ctx context.Context) error {
	driver, ok := p.session.Driver.(octavia)
	if !ok || p.options.Provider != "" || len(p.served) == 0 {
		return nil
	}
	balancers, err := p.session.Driver.Find(ctx, cloud.Selector{Type: cloud.TypeLoadBalancer})
	if err != nil {
		return fmt.Errorf("reading the balancers' providers: %w", err)
	}
	e := &p.environment
	e.providers = map[cloud.Key]string{}
	for _, r := range balancers {
		if r.Mark != nil && r.Mark.Stack == p.stack.Name {
			e.providers[r.Mark.Key] = r.Text("provider")
		}
	}
	if slices.ContainsFunc(p.served, func(s *corev1.Service) bool {
		return slices.ContainsFunc(annotatedService{Service: s}.ipFamilies(), func(family v1alpha1.IPFamily) bool { return e.providers[balancerKey(s, family)] == "" })
	}) {
		if e.soleProvider, err = driver.SoleProvider(ctx); err != nil {
			return fmt.Errorf("reading Octavia's providers: %w", err)
		}
	}
	return nil
}

// providerOf returns the provider of a Service's balancer, or "" if that shows only once the balancer exists.
func (e *environment) providerOf(svc annotatedService, key cloud.Key) string {
	return cmp.Or(svc.provider, e.providers[key], e.soleProvider)
}

// inFamily returns the Service as its balancer of one family serves it.
func (e *environment) inFamily(svc annotatedService, family v1alpha1.IPFamily) annotatedService {
	svc.onOVN = e.providerOf(svc, balancerKey(svc.Service, family)) == providerOVN
	return svc
}

// mayLackRules reports whether a balancer that is still to be made may turn out to keep clients' addresses.
func (e *environment) mayLackRules(svc *desiredService) bool {
	return !e.onAWS && e.NodeGroup != "" && slices.ContainsFunc(svc.keys(), func(key cloud.Key) bool { return e.providerOf(svc.annotatedService, key) == "" })
}
