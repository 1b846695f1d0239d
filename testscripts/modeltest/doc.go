// Package modeltest is a scripted model server for tests. One server speaks OpenAI's chat
// completions and responses, Anthropic's messages and Gemini's streamGenerateContent, and
// lists models. It refuses, with status 400, a history that the real API would refuse.
//
// A script is a list of replies with blank lines between them:
//
//	think The test is in main_test.go.
//	call Read {"path":"main_test.go"}
//
//	text "It fails because "
//	hold
//	text the sum is off by one.
//
//	when deploy
//	status 429 Slow down.
//	retry-after 2
//
// Each request takes the first unused reply that fits it. With none left, the answer is
// "Reply N.", where N counts the requests. An argument that starts with a double quote is
// a Go string literal, and a line that starts with # is a comment.
//
// These lines are played in order:
//
//	text TEXT        one chunk of the answer
//	think TEXT       one chunk of reasoning, signed as the protocol signs it
//	call NAME ARGS   a tool call; on the Responses API, NAME may be NAMESPACE/NAME
//	words N [RATE]   N chunks of prose, "word1 word2 ...", RATE of them a second
//	hold [NAME]      waits for [Server.Release]
//	pause DURATION   waits, as in "pause 200ms"
//	fail TEXT        ends the stream with an error event that says the server is overloaded
//	cut              ends the response cleanly, but with no finish reason
//	drop             breaks the connection
//	silence          sends nothing more
//	raw DATA         one server-sent event, as given
//
// These describe a reply as a whole:
//
//	when TEXT                it fits only a request whose last prompt contains TEXT
//	always                   it is never used up
//	optional                 it may go unused: see [Server.Unused]
//	status CODE [TEXT]       an HTTP error instead of a stream
//	retry-after VALUE        the header of that error
//	overflow                 the protocol's error for a request that is too long
//	usage IN OUT [CACHED]    token counts; without it, a token is four bytes
//	length                   it ends because it reached the output limit
//	finish REASON            it ends for that reason, in the protocol's own word
//	quirks NAME...           how an OpenAI-compatible server departs from OpenAI: no-id,
//	                         no-index, whole-args, interleave, finish-stop, no-finish,
//	                         no-usage, reasoning-field, reasoning-details and wrapped-error
//	                         (OpenRouter), content-parts (Mistral), reasoning-apart (xAI)
//
// These set up the server, wherever they stand:
//
//	models ID...   the models that it lists; the default is [Model]
//	key KEY        the API key that it demands
//	window TOKENS  the context window that it lists and enforces
//	ollama TOKENS  the context window that it gives in /api/ps, as Ollama does, and does not enforce
//	levels NAME... the only thinking levels that it takes
//	lenient        it serves other agents than Berth: any history is taken, and a request that
//	               offers no tools, such as for a title, gets "Side reply." and uses up no reply
//
// A model's name brings its vendor's rules. On chat completions, gpt-5.6 and later refuse
// tools; deepseek demands reasoning_content on every reply; kimi makes ids such as
// functions.Read:0 and demands them back; mistral refuses reasoning_content, and a user's
// message right after a tool's; and claude caches only what is marked. Claude 5 hides its
// thinking unless it is to be summarized, and its signatures hold only for the system
// prompt, tools and first message that they were made with. On Anthropic's API, a call with
// over 16 KiB of arguments is silence, unless its tool has eager_input_streaming.
package modeltest
