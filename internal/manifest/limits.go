package manifest

// The limits on input. Each counts over all the files that are read together, unless it says otherwise.
const (
	// MaxBytes limits the size of the manifests and of their userData files.
	MaxBytes = 64 << 20
	// MaxDepth limits how deeply lists and mappings nest.
	MaxDepth = 64
	// MaxPunctuation limits the commas, colons, dashes, question marks and opening brackets, and so the values.
	MaxPunctuation = 4_000_000
	// MaxAliasBytes limits how much text aliases stand for.
	MaxAliasBytes = 64 << 20
	// MaxObjects limits the objects, Secrets included.
	MaxObjects = 100_000
	// MaxServers limits the Servers and the replicas of ServerSets together.
	MaxServers = 100_000
	// MaxPorts limits the ports of one server.
	MaxPorts = 256
	// MaxPoolSize limits the members that the stack keeps in one pool.
	MaxPoolSize = 100_000
	// MaxUserData limits one server's user data, with its vars filled in.
	MaxUserData = 1 << 20
	// MaxResources limits what the objects expand to: each server, port, address, member and so on.
	MaxResources = 250_000
	// MaxExpandedBytes limits the settings and user data of all servers and pool members, each with its own copy.
	MaxExpandedBytes = 512 << 20
	// MaxControllerResources and MaxControllerBytes stand in for those two in a Stack on Kubernetes, which shares its process.
	MaxControllerResources = 50_000
	MaxControllerBytes     = 256 << 20
)

// usage is how much of the limits has been spent.
type usage struct{ bytes, punctuation, aliasBytes, objects int }

// exceed reports a limit and ends the reading.
func (r *reader) exceed(at Position, format string, args ...any) {
	if !r.overLimit {
		r.report(at, format, args...)
	}
	r.overLimit, r.incomplete = true, true
}
