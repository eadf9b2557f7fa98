package inbox

// WouldFile counts where File would leave the files, and moves none.
func (in *Intake) WouldFile() Filed {
	filed := Filed{Waiting: in.waiting}
	for _, a := range in.attempts {
		switch {
		case a.unread > 0:
			filed.Waiting++
		case a.failed:
			filed.Failed++
		default:
			filed.Done++
		}
	}
	return filed
}
