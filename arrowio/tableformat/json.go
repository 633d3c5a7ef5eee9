package tableformat

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
)

// jsonOptions accept what the formats' own libraries write, such as a statistic truncated inside a surrogate pair.
var jsonOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	json.MatchCaseInsensitiveNames(true), // most fields have no tag
	jsonv1.MatchCaseSensitiveDelimiter(true),
	jsonv1.ReportErrorsWithLegacySemantics(true), // users see the errors, and v2 varies their wording
)

func decodeJSON(data []byte, target any) error { return json.Unmarshal(data, target, jsonOptions) }

// decodeNextJSON decodes the next value of a stream. It returns io.ErrUnexpectedEOF if the stream ends inside the value.
func decodeNextJSON(decoder *jsontext.Decoder, target any) error {
	err := json.UnmarshalDecode(decoder, target)
	if _, isSyntaxError := errors.AsType[*jsonv1.SyntaxError](err); isSyntaxError { // it does not wrap its cause
		if _, cause := decoder.ReadValue(); errors.Is(cause, io.ErrUnexpectedEOF) {
			return io.ErrUnexpectedEOF
		}
	}
	return err
}
