package plugin

import "github.com/thresher-sql/thresher/plugin/stepv1"

// Report sends the host a message for the user. A broken stream fails the step's next message.
func (c *Call) Report(message string) {
	_ = c.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Progress{Progress: &stepv1.Progress{Message: message}}})
}
