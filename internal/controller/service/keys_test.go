package service

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
)

func TestBalancerKeysAreStableAndTellLookalikesApart(t *testing.T) {
	key := func(namespace, name string) string {
		return string(balancerKey(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, v1alpha1.IPv4))
	}
	if got := key("team", "web"); got != "loadbalancer/team-web-jv27nsrka4zugjf7" {
		t.Errorf("the stored key changed to %s", got)
	}
	if long := strings.Repeat("x", 63); key("a-b", "c") == key("a", "b-c") || key(long, "a") == key(long, "b") {
		t.Error("two Services share a key")
	}
}
