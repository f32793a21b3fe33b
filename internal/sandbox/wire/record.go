package wire

// Record is one resource of a simulated cloud, as the cloud itself holds it.
type Record struct {
	// Kind is the cloud's own word, such as port, floatingip or instance.
	Kind string
	ID   string
	// Fields is the whole resource, as JSON would decode it.
	Fields map[string]any
}
