package cloud

import (
	"fmt"
	"slices"
	"strings"
)

// Value is what a field has or is to have: a scalar, which is held as its canonical text, or a set of scalars.
// A scalar may be not known yet. The zero value is the empty text, and the empty set.
type Value struct {
	// Two values are compared with Equal.
	_    [0]func()
	text string
	// detail is nil for a plain scalar. Most values are that, and a large stack has very many.
	detail *valueDetail
}

type valueDetail struct {
	unknown bool
	status  string
	// members is set on a set of two or more. A set of one is that scalar.
	members []Value
}

// Valued is what a Value can be made of.
type Valued interface {
	~string | ~bool | ~int | ~int32 | ~int64 | Value
}

// ValueOf returns a scalar as a Value, and a Value as it is.
func ValueOf[T Valued](scalar T) Value {
	switch value := any(scalar).(type) {
	case Value:
		return value
	case string:
		return Value{text: value}
	}
	return Value{text: fmt.Sprint(scalar)}
}

// Placeholder returns a value that only an apply will tell. Plans show it by what it stands for.
func Placeholder(what string) Value { return ValueOf("<" + what + ">").UnknownIf(true) }

// IDOf returns a resource's ID, which is not known for a placeholder.
func IDOf(r *Resource) Value { return ValueOf(r.ID).UnknownIf(r.Placeholder) }

// NameOf is IDOf for the name.
func NameOf(r *Resource) Value { return ValueOf(r.Name).UnknownIf(r.Placeholder) }

// Set returns an unordered list of scalars, each once.
func Set[T Valued](scalars ...T) Value {
	switch len(scalars) {
	case 0:
		return Value{}
	case 1:
		return ValueOf(scalars[0])
	}
	members := slices.DeleteFunc(Each(scalars, ValueOf), Value.IsZero)
	slices.SortFunc(members, func(a, b Value) int { return strings.Compare(a.String(), b.String()) })
	if members = slices.CompactFunc(members, Value.Equal); len(members) < 2 {
		return Set(members...)
	}
	return Value{text: strings.Join(Each(members, Value.String), ", "), detail: &valueDetail{members: members}}
}

// UnknownIf is for a scalar that is worked out from another, which may not be known.
func (v Value) UnknownIf(unknown bool) Value {
	if unknown {
		v.detail = &valueDetail{unknown: true}
	}
	return v
}

// WithStatus is for an observed scalar that is on its way in or out, as "attaching" is. It then equals no desired one.
func (v Value) WithStatus(status string) Value {
	v.detail = &valueDetail{status: status}
	return v
}

// WithoutStatus undoes WithStatus.
func (v Value) WithoutStatus() Value {
	if OrZero(v.detail).status != "" {
		v.detail = nil
	}
	return v
}

// IsZero reports whether it is empty.
func (v Value) IsZero() bool { return v.text == "" }

// Known reports whether all of it is known.
func (v Value) Known() bool {
	detail := OrZero(v.detail)
	return !detail.unknown && !slices.ContainsFunc(detail.members, func(member Value) bool { return !member.Known() })
}

// Members returns those of a set, in order. The caller does not change the slice.
func (v Value) Members() []Value {
	if members := OrZero(v.detail).members; members != nil || v.IsZero() {
		return members
	}
	return []Value{v}
}

// Texts returns the text of each member. The list is never nil.
func (v Value) Texts() []string { return Each(v.Members(), Value.String) }

// Equal tells a set from a text that reads alike, and a placeholder from a text that looks like one.
func (v Value) Equal(other Value) bool {
	a, b := OrZero(v.detail), OrZero(other.detail)
	return v.text == other.text && a.unknown == b.unknown && a.status == b.status && slices.EqualFunc(a.members, b.members, Value.Equal)
}

// String returns the text that plans show. Stored hashes are made of a set's.
func (v Value) String() string {
	if status := OrZero(v.detail).status; status != "" {
		return v.text + " (" + status + ")"
	}
	return v.text
}

// MarshalText has JSON give it as its text.
func (v Value) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a plain scalar, whatever the text was made of.
func (v *Value) UnmarshalText(text []byte) error {
	*v = Value{text: string(text)}
	return nil
}
