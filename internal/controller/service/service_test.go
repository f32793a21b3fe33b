package service

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/berth/berth/internal/controller/reconciler"
)

func TestAServiceThatIsGoneIsForgottenEvenWithoutCredentials(t *testing.T) {
	api := fake.NewClientBuilder().Build()
	r := New(reconciler.Clients{Cache: api, API: api, Writer: api}, reconciler.Options{Resync: time.Hour}, Options{Secret: client.ObjectKey{Namespace: "team", Name: "cloud"}})
	gone := client.ObjectKey{Namespace: "team", Name: "web"}
	r.memory = memory{admissions: map[client.ObjectKey]*admission{gone: {}}, unbuilt: sets.New(gone)}
	if _, err := r.Reconcile(t.Context(), Request); err != nil {
		t.Fatal(err)
	}
	if len(r.memory.admissions)+len(r.memory.unbuilt) > 0 {
		t.Errorf("the reconciler still has %v", r.memory)
	}
}
