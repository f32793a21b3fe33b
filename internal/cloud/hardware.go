package cloud

// Hardware is what a flavor gives a server. What the cloud does not tell is zero.
type Hardware struct {
	CPUs, MemoryMiB, DiskGiB, NvidiaGPUs int64
	// Architecture is amd64 or arm64.
	Architecture string
}
