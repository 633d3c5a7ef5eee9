package tableformat

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro/ocf"
)

// avroRecord is a record of a manifest or a manifest list. Which fields it has depends on the writer.
type avroRecord map[string]any

// readAvro also returns the file's key-value metadata.
func readAvro(path string) (records []avroRecord, metadata map[string][]byte, err error) {
	content, err := readPath(path)
	if err != nil {
		return nil, nil, err
	}
	reader, err := ocf.NewReader(bytes.NewReader(content))
	for err == nil {
		var record map[string]any
		if err = reader.Decode(&record); errors.Is(err, io.EOF) {
			return records, reader.Metadata(), reader.Close()
		}
		records = append(records, record)
	}
	return nil, nil, fmt.Errorf("cannot parse %s: %w", path, err)
}

func (r avroRecord) getInteger(name string, defaultValue int64) int64 {
	switch value := r[name].(type) {
	case int32:
		return int64(value)
	case int64:
		return value
	}
	return defaultValue
}

func (r avroRecord) getText(name string) string {
	text, _ := r[name].(string)
	return text
}

func (r avroRecord) getRecord(name string) avroRecord {
	record, _ := r[name].(map[string]any)
	return record
}

// findByFieldID returns the pair of a key and a value for a field, in a list of such pairs.
func (r avroRecord) findByFieldID(name string, id int) avroRecord {
	pairs, _ := r[name].([]any)
	for _, element := range pairs {
		if pair, _ := element.(map[string]any); avroRecord(pair).getInteger("key", -1) == int64(id) {
			return pair
		}
	}
	return nil
}

// decodeBounds reads the statistics of a data_file record.
func (r avroRecord) decodeBounds(c *column) (bounds columnBounds) {
	if c.id == nil {
		return bounds
	}
	nullCount := r.findByFieldID("null_value_counts", *c.id).getInteger("value", -1)
	bounds.hasNoNulls = nullCount == 0
	bounds.isAllNull = nullCount == r.getInteger("record_count", 0)
	low, hasLow := r.findByFieldID("lower_bounds", *c.id)["value"].([]byte)
	high, hasHigh := r.findByFieldID("upper_bounds", *c.id)["value"].([]byte)
	if hasLow && hasHigh {
		bounds.low = decodeBound(c.dataType, low)
		bounds.high = decodeBound(c.dataType, high)
	}
	return bounds
}
