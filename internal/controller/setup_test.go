package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/capi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/controller/stack"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const (
	namespace = "team"
	resync    = time.Hour
	// sandboxURL is never dialled.
	sandboxURL = "http://127.0.0.1:1"
)

// Users and other tools write or read these names, so the tests spell them out.
const (
	keyCloudsYAML           = "clouds.yaml"
	keyAccessKeyID          = "AWS_ACCESS_KEY_ID"
	keySecretAccessKey      = "AWS_SECRET_ACCESS_KEY"
	managerAnnotation       = "berth.dev/manager"
	takeOverAnnotation      = "berth.dev/take-over"
	serviceStackAnnotation  = "berth.dev/service-stack"
	openStackPrefix         = "loadbalancer.openstack.org/"
	awsPrefix               = "service.beta.kubernetes.io/aws-load-balancer-"
	moveLabel               = "clusterctl.cluster.x-k8s.io/move"
	blockMoveAnnotation     = "clusterctl.cluster.x-k8s.io/block-move"
	deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
	nodeGroupKey            = "securitygroup/node-ports"
)

// sharingReader hands out lists whose items it keeps, as a cache does, and can tell if one was edited.
type sharingReader struct {
	client.Reader
	lists, copies map[string]client.ObjectList
	// frozen serves each list as it was last served.
	frozen bool
}

func share(reader client.Reader) *sharingReader {
	return &sharingReader{Reader: reader, lists: map[string]client.ObjectList{}, copies: map[string]client.ObjectList{}}
}

func (r *sharingReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	name := fmt.Sprintf("%T %v", list, options)
	if r.lists[name] == nil || !r.frozen && reflect.DeepEqual(r.lists[name], r.copies[name]) {
		fresh := list.DeepCopyObject().(client.ObjectList)
		if err := r.Reader.List(ctx, fresh, options...); err != nil {
			return err
		}
		r.lists[name], r.copies[name] = fresh, fresh.DeepCopyObject().(client.ObjectList)
	}
	reflect.ValueOf(list).Elem().Set(reflect.ValueOf(r.lists[name]).Elem())
	return nil
}

func (r *sharingReader) mutated() (names []string) {
	for name, list := range r.lists {
		if !reflect.DeepEqual(list, r.copies[name]) {
			names = append(names, name)
		}
	}
	return names
}

// testCluster is a simulated API server with the controllers on it, and their cloud.
type testCluster struct {
	*testing.T
	cloud *rig.Cloud
	// start is the cloud before the controllers ran.
	start      rig.State
	user       client.WithWatch
	cache, api *sharingReader
	options    Options
	events     *events.FakeRecorder

	// trusting leaves out checkFinalizers, which reads every object at each create.
	trusting bool
	// onWrite, if set, stands in for each of the controllers' writes to Kubernetes.
	onWrite func(object client.Object, send func() error) error
	// onCall, if set, picks the fault of each call to the cloud.
	onCall func(wire.Call) wire.Fault
	// pacing is how long a reconcile may wait for a cloud that throttles.
	pacing time.Duration

	ctx         context.Context
	kill        context.CancelFunc
	lines       []*wire.Line
	reconcilers map[reconcile.Request]reconcile.Reconciler
	// clusters are the requests of the Clusters, which clusterAPI serves.
	clusters   []reconcile.Request
	clusterAPI reconcile.Reconciler
	// errs are those that the reconcilers returned.
	errs []error
}

func newCluster(t *testing.T, c *rig.Cloud, uid types.UID) *testCluster {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), infrav1.AddToScheme(scheme), clusterv1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&v1alpha1.Stack{}, &infrav1.BerthCluster{}, &infrav1.BerthMachine{}, &infrav1.BerthMachineTemplate{}).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: uid}})
	for _, kind := range v1alpha1.MemberKinds() {
		builder = builder.WithStatusSubresource(kind)
	}
	k := &testCluster{T: t, cloud: c, start: c.State(), user: builder.Build(), events: events.NewFakeRecorder(10_000)}
	k.options = Options{Options: reconciler.Options{Resync: resync, AWSEndpoint: sandboxURL}}
	k.cache, k.api = share(k.user), share(k.user)
	k.restart()
	return k
}

// onOpenStack runs a test on virtual time, with the credentials of the Stack "shop" in place.
func onOpenStack(t *testing.T, test func(*testCluster, *rig.OpenStack)) {
	onRelease(t, sandbox.OVN, test)
}

// onAmphora is for what the ovn provider lacks.
func onAmphora(t *testing.T, test func(*testCluster, *rig.OpenStack)) {
	onRelease(t, sandbox.Zed, test)
}

func onRelease(t *testing.T, release sandbox.Release, test func(*testCluster, *rig.OpenStack)) {
	synctest.Test(t, func(t *testing.T) {
		o := rig.NewOpenStack(t, sandbox.Options{Release: release})
		k := newCluster(t, o.Cloud, "one")
		k.create(cloudsSecret("shop", o))
		test(k, o)
	})
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func cloudsSecret(name string, o *rig.OpenStack) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(name), Data: map[string][]byte{keyCloudsYAML: o.Sandbox.CloudsYAML(sandboxURL)}}
}

var shopRequest = reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: "shop"}}

// restart starts a process that knows nothing of the one before.
func (k *testCluster) restart() {
	ctx, kill := context.WithCancel(log.IntoContext(k.Context(), logr.Discard()))
	k.ctx, k.kill = ctx, kill
	line := &wire.Line{Next: wire.Direct(k.cloud), Killed: kill, Lateness: rig.Lateness, Inject: func(call wire.Call) wire.Fault {
		if ctx.Err() != nil {
			return wire.KilledBefore
		}
		if k.checkFinalizers(call); k.onCall == nil {
			return wire.NoFault
		}
		return k.onCall(call)
	}}
	k.lines, k.options.Transport = append(k.lines, line), line
	write := func(object client.Object, send func() error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		} else if k.onWrite != nil {
			return k.onWrite(object, send)
		}
		return send()
	}
	c := reconciler.Clients{Cache: k.cache, API: k.api, Events: k.events, Writer: interceptor.NewClient(k.user, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
			return write(object, func() error { return c.Patch(ctx, object, patch) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, _ string, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
			return write(object, func() error { return c.Status().Patch(ctx, object, patch) })
		},
	})}
	k.clusterAPI = capi.New(c, k.options.Options, k.options.WatchFilter)
	stacks := stack.New(c, k.options.Options)
	k.reconcilers = map[reconcile.Request]reconcile.Reconciler{shopRequest: stacks, {NamespacedName: client.ObjectKey{Namespace: namespace}}: stacks}
	if k.options.Services.Secret.Name != "" {
		k.reconcilers[service.Request] = service.New(c, k.options.Options, k.options.Services)
	}
}

var stackMark = regexp.MustCompile(`berth/1 shop (k8s-\w+) (\w+)/([a-z0-9-]+)`)

// checkFinalizers fails the test if anything is made in the cloud before all that its removal needs is stored.
func (k *testCluster) checkFinalizers(call wire.Call) {
	mark := stackMark.FindStringSubmatch(call.Body)
	if call.Method != "POST" || mark == nil || k.trusting {
		return
	}
	key := cloud.Kind(mark[2]).Key(mark[3])
	set, _, _ := key.SetMember()
	held := map[cloud.Key]bool{}
	for _, object := range k.objects() {
		held[cloud.KeyOf(object)] = reconciler.HasFinalizer(object)
		if own, ok := object.(*v1alpha1.Stack); ok {
			secret := &corev1.Secret{}
			err := k.user.Get(k.Context(), client.ObjectKey{Namespace: namespace, Name: stack.CredentialsOf(own)}, secret)
			held["stack"] = err == nil && len(secret.Finalizers) > 0 && reconciler.HasFinalizer(own) && own.Annotations[managerAnnotation] == mark[1]
		}
	}
	if !held["stack"] || !held[key] && !held[set] {
		k.Errorf("%s was written before the finalizers were stored: %v", key, held)
	}
}

// step reconciles one request, and fails the test if that edited an object that it was handed.
func (k *testCluster) step(request reconcile.Request) (reconcile.Result, error) {
	k.Helper()
	began, before := time.Now(), len(k.calls())
	result, err := cmp.Or(k.reconcilers[request], k.clusterAPI).Reconcile(k.ctx, request)
	// Only the drivers' rate limits take time here, and AWS's are the tighter.
	perCall := 5 * time.Millisecond
	if _, onAWS := k.cloud.Simulation.(*awssandbox.Cloud); onAWS {
		perCall = 60 * time.Millisecond
	}
	if took, calls := time.Since(began), len(k.calls())-before; took.Round(time.Microsecond) > time.Duration(calls)*perCall+k.pacing {
		k.Errorf("a reconcile of %d calls took %s, so it slept", calls, took)
	}
	if names := append(k.cache.mutated(), k.api.mutated()...); len(names) > 0 {
		k.Fatalf("the reconciler edited objects of %v", names)
	}
	if err != nil {
		k.errs = append(k.errs, err)
	}
	return result, err
}

// runFor reconciles as a work queue would, and reports whether everything came to rest in time.
func (k *testCluster) runFor(limit time.Duration) bool {
	k.Helper()
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		pause := resync
		for _, request := range append([]reconcile.Request{shopRequest, {NamespacedName: client.ObjectKey{Namespace: namespace}}, service.Request}, k.clusters...) {
			if request == service.Request && k.reconcilers[request] == nil {
				continue
			}
			if result, err := k.step(request); err != nil || k.ctx.Err() != nil {
				pause = time.Second
			} else if result.RequeueAfter > 0 {
				pause = min(pause, result.RequeueAfter)
			}
			if k.ctx.Err() != nil {
				k.restart()
			}
		}
		if k.playClusterAPI() {
			pause = time.Second
		}
		if pause == resync {
			return true
		}
		time.Sleep(pause)
	}
	return false
}

func (k *testCluster) settle() {
	k.Helper()
	if !k.runFor(20 * time.Minute) {
		for _, object := range k.objects() {
			k.Log(cloud.KeyOf(object), reconciler.ReadyOf(object))
		}
		for _, object := range k.infrastructure() {
			k.Log(object.GetName(), reconciler.ReadyOf(object))
		}
		k.Fatalf("the controllers did not come to rest; errors %v, events %q", k.errs, k.recorded())
	}
}

func (k *testCluster) must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k *testCluster) create(objects ...client.Object) {
	k.Helper()
	for _, object := range objects {
		object.SetResourceVersion("")
		object.SetCreationTimestamp(metav1.Now())
		k.must(k.user.Create(k.Context(), object))
	}
}

func (k *testCluster) delete(objects ...client.Object) {
	k.Helper()
	for _, object := range objects {
		k.must(k.user.Delete(k.Context(), object))
	}
}

// get fills in an object that has only its name.
func get[T client.Object](k *testCluster, object T) T {
	k.Helper()
	k.must(k.user.Get(k.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func edit[T client.Object](k *testCluster, object T, change func(T)) {
	k.Helper()
	change(get(k, object))
	k.must(k.user.Update(k.Context(), object))
}

// apply creates or updates the Stack "shop" and objects written as for rig.Manifest.
func (k *testCluster) apply(objects ...string) {
	k.Helper()
	for document := range strings.SplitSeq(strings.TrimPrefix(rig.Manifest("shop", objects...), "---\n"), "---\n") {
		var head metav1.PartialObjectMetadata
		k.must(yaml.Unmarshal([]byte(document), &head))
		blank, err := k.user.Scheme().New(head.GroupVersionKind())
		k.must(errors.Join(err, yaml.UnmarshalStrict([]byte(document), blank)))
		object := blank.(v1alpha1.Object)
		object.SetNamespace(namespace)
		old := k.object(cloud.KeyOf(object))
		if old == nil {
			k.create(object)
		} else if spec, wanted := reflect.ValueOf(old).Elem().FieldByName("Spec"), reflect.ValueOf(object).Elem().FieldByName("Spec"); !reflect.DeepEqual(spec.Interface(), wanted.Interface()) {
			spec.Set(wanted)
			old.SetGeneration(old.GetGeneration() + 1)
			k.must(k.user.Update(k.Context(), old))
		}
	}
}

func (k *testCluster) objects() (objects []v1alpha1.Object) {
	for _, kind := range append([]v1alpha1.Object{&v1alpha1.Stack{}}, v1alpha1.MemberKinds()...) {
		list, _ := k.user.Scheme().New(v1alpha1.GroupVersion.WithKind(cloud.KindName(kind) + "List"))
		k.must(k.user.List(k.Context(), list.(client.ObjectList)))
		k.must(meta.EachListItem(list, func(item runtime.Object) error {
			objects = append(objects, item.(v1alpha1.Object))
			return nil
		}))
	}
	return objects
}

func (k *testCluster) object(key cloud.Key) v1alpha1.Object {
	for _, object := range k.objects() {
		if cloud.KeyOf(object) == key {
			return object
		}
	}
	return nil
}

func (k *testCluster) wantCondition(condition *metav1.Condition, reason, text string) {
	k.Helper()
	if condition == nil || condition.Reason != reason || !strings.Contains(condition.Message, text) {
		k.Fatalf("the condition is %v, want %s with %q", condition, reason, text)
	}
}

func (k *testCluster) want(key cloud.Key, reason, text string) {
	k.Helper()
	k.wantCondition(reconciler.ReadyOf(k.object(key)), reason, text)
}

func (k *testCluster) wantAllReady() {
	k.Helper()
	for _, object := range k.objects() {
		if !reconciler.IsCurrent(reconciler.ReadyOf(object), object) {
			k.Fatalf("%s is not ready: %v", cloud.KeyOf(object), reconciler.ReadyOf(object))
		}
	}
}

// deleteAll deletes the Secrets first, as deleting a namespace may.
func (k *testCluster) deleteAll() {
	k.Helper()
	k.must(k.user.DeleteAllOf(k.Context(), &corev1.Secret{}, client.InNamespace(namespace)))
	k.must(k.user.DeleteAllOf(k.Context(), &corev1.Service{}, client.InNamespace(namespace)))
	for _, object := range k.objects() {
		k.delete(object)
	}
}

func (k *testCluster) wantNothingLeft() {
	k.Helper()
	for _, line := range k.lines {
		line.Drain()
	}
	var secrets corev1.SecretList
	var services corev1.ServiceList
	k.must(errors.Join(k.user.List(k.Context(), &secrets), k.user.List(k.Context(), &services)))
	if left := len(k.objects()) + len(k.infrastructure()) + len(secrets.Items) + len(services.Items); left > 0 {
		k.Errorf("%d objects are left in Kubernetes: %v, %d Secrets, %d Services", left, k.objects(), len(secrets.Items), len(services.Items))
	}
	if left := k.cloud.State().Shape(k.start); len(left) > 0 {
		k.Errorf("the cloud is not as it was found:\n%s", strings.Join(left, "\n"))
	}
}

func (k *testCluster) calls() (calls []wire.Call) {
	for _, line := range k.lines {
		calls = append(calls, line.Calls()...)
	}
	return calls
}

func (k *testCluster) writes() []wire.Call {
	return slices.DeleteFunc(k.calls(), func(call wire.Call) bool { return !call.Write })
}

// wantQuiet fails if a resync writes anything, to the cloud or to Kubernetes.
func (k *testCluster) wantQuiet() {
	k.Helper()
	before := len(k.writes())
	defer func(was func(client.Object, func() error) error) { k.onWrite = was }(k.onWrite)
	k.onWrite = func(object client.Object, send func() error) error {
		k.Errorf("a resync wrote to %T %s", object, object.GetName())
		return send()
	}
	k.settle()
	if writes := k.writes()[before:]; len(writes) > 0 {
		k.Errorf("a resync wrote to the cloud: %s %s", writes[0].Name, writes[0].Body)
	}
}

// recorded returns the Events since it was last called.
func (k *testCluster) recorded() string {
	var lines []string
	for len(k.events.Events) > 0 {
		lines = append(lines, <-k.events.Events)
	}
	return strings.Join(lines, "\n")
}

func (k *testCluster) ids(kind string) (ids []string) {
	for _, record := range k.cloud.State().Without(k.start).Kind(kind) {
		ids = append(ids, record.ID)
	}
	return ids
}

func (k *testCluster) wantCount(kind string, count int) {
	k.Helper()
	if ids := k.ids(kind); len(ids) != count {
		k.Fatalf("the cloud has %d of %s, want %d", len(ids), kind, count)
	}
}

var managerID = regexp.MustCompile(`(berth/1 shop )(k8s-\w+|cli)`)

// shape leaves out the manager, which is random.
func (k *testCluster) shape(since rig.State) []string {
	shape := k.cloud.State().Shape(since)
	for i := range shape {
		shape[i] = managerID.ReplaceAllString(shape[i], "$1")
	}
	return shape
}
