# One API server answers for both contexts.
kubectl config rename-context envtest management
kubectl config set-context admin@shop --cluster envtest --user envtest
