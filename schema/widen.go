package schema

import (
	"slices"
	"strconv"
	"unicode/utf8"
)

// Holds reports whether every value of u is also one of t, and means the same there.
func (t *Type) Holds(u *Type) bool {
	switch {
	case t.Labels != nil:
		return t.Kind == u.Kind && u.Labels != nil && Subset(u.Labels, t.Labels)
	case t.Kind == Text && u.Kind == Enum:
		return !t.Padded && (t.Length == 0 || !slices.ContainsFunc(u.Labels, func(label string) bool { return int64(utf8.RuneCountInString(label)) > t.Length }))
	case t.Kind == Decimal && (u.Kind == Decimal || u.Kind == Int):
		return t.Precision == 0 || u.wholeDigits() >= 0 && t.wholeDigits() >= u.wholeDigits() && t.Scale >= u.Scale
	case t.Kind != u.Kind:
		return false
	}
	switch t.Kind {
	case Int:
		least, greatest := t.IntRange()
		from, to := u.IntRange()
		return least <= from && greatest >= to
	case Text, Binary:
		return (t.Length == 0 || u.Length > 0 && t.Length >= u.Length) && (u.Padded || !t.Padded)
	case Other:
		return t.Native.Name == u.Native.Name && t.Native.Array == u.Native.Array && (t.Native.Args == nil || slices.Equal(t.Native.Args, u.Native.Args))
	}
	return t.Bits >= u.Bits && t.Scale >= u.Scale
}

// wholeDigits returns how many digits an Int or a Decimal has before the point, or -1 for any number.
func (t *Type) wholeDigits() int {
	switch {
	case t.Kind == Int:
		_, greatest := t.IntRange()
		return len(strconv.FormatUint(greatest, 10))
	case t.Precision == 0:
		return -1
	}
	return t.Precision - t.Scale
}

// Join returns a type that holds both t, which is too narrow, and u. It fails for types of different families.
func (t *Type) Join(u *Type) (wide Type, ok bool) {
	exact := func(t *Type) bool { return t.Kind == Int || t.Kind == Decimal }
	switch {
	case u.Holds(t):
		return *u, true
	case t.Kind == Int && u.Kind == Int && max(t.Bits, u.Bits) < 64:
		return Type{Kind: Int, Bits: max(t.Bits, u.Bits) + 1}, true
	case exact(t) && exact(u):
		scale := max(t.Scale, u.Scale)
		return Type{Kind: Decimal, Precision: max(t.wholeDigits(), u.wholeDigits()) + scale, Scale: scale}, true
	case t.Kind == u.Kind && (t.Kind == Text || t.Kind == Binary) && t.Labels == nil:
		return Type{Kind: t.Kind, Length: max(t.Length, u.Length)}, true
	}
	return Type{}, false
}
