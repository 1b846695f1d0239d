package cli

import "testing"

func TestPipedInputMentionsNoResource(t *testing.T) {
	const typed = "Compare with @docs:note:1"
	prompt, err := new(app).expandCommand(t.Context(), nil, runRequest{typed: typed, prompt: typed + "\n\n+ @files:file:///key"})
	if prompt != typed+"\n\n+ \\@files:file:///key" || err != nil {
		t.Errorf("the prompt is %q, %v", prompt, err)
	}
}
