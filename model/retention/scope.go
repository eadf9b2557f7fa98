package retention

import (
	"crypto/sha256"
	"fmt"
)

// Scope is a hash of whom and which dates a hold covers, so it is the same for a hold that is repeated.
type Scope string

// Scope needs no key, since a Person is a keyed hash already.
func (h *Hold) Scope() Scope {
	person := h.Person
	if h.Everyone {
		person = Person{}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %d %d", person[:], h.From, h.To))
	return Scope(fmt.Sprintf("%x", sum[:6]))
}

// ScopesInForce gives the scope of each hold that has not been released.
func ScopesInForce(holds []Hold) (scopes []Scope) {
	for i := range holds {
		if holds[i].ReleasedAt.IsZero() {
			scopes = append(scopes, holds[i].Scope())
		}
	}
	return scopes
}

// LostHoldCase starts the case reference of a hold on everyone that stands in for a lost one.
const LostHoldCase = "lost-hold-"
