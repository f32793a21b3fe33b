package cloud

// OrZero returns the value of an optional field of a spec or a reply, which is zero when absent.
func OrZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
