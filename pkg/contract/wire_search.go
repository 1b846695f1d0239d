package contract

// SearchQuery finds a literal substring, ignoring case, in the content of the messages
// that are not tool calls, and in the user's own !commands with their output. The newest come first.
const SearchQuery Method[SearchParams, SearchResult] = "search.query"

// SearchParams are the params of [SearchQuery].
type SearchParams struct {
	Query string `json:"query,omitempty"`
	// Q is another name for Query.
	Q string `json:"q,omitempty"`
	// Limit is 20 when absent, and is kept within 1 to 100.
	Limit *int `json:"limit,omitempty"`
	// Cursor continues a search that had the same query.
	Cursor string `json:"cursor,omitempty"`
}

// SearchResult is the result of [SearchQuery].
type SearchResult struct {
	Hits []Hit `json:"hits"`
	// NextCursor is present if the limit left older hits out.
	NextCursor string `json:"nextCursor,omitempty"`
}

// A Hit is a message that contains the query.
type Hit struct {
	SessionID    string `json:"sessionId"`
	SessionTitle string `json:"sessionTitle"`
	MessageID    string `json:"messageId"`
	Role         Role   `json:"role"`
	// Snippet is plain text that contains the match.
	Snippet   string `json:"snippet"`
	CreatedAt Time   `json:"createdAt"`
	// MessageIndex is the message's place in its transcript, from 0.
	MessageIndex int `json:"messageIndex"`
}
