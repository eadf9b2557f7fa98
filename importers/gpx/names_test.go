package gpx

import "testing"

func TestEveryKnownNameHasASlotOfItsOwn(t *testing.T) {
	for want, names := range elementNames {
		for _, text := range names {
			var n name
			if n.set(0, keyOf(text)); n.element != want {
				t.Errorf("%s reads as element %d, want %d; choose another spread", text, n.element, want)
			}
		}
	}
}
