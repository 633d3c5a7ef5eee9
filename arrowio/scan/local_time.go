package scan

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/thresher-sql/thresher/internal/cell"
)

// IsLocalTimeFor reports whether a type needs a time zone to become another.
func IsLocalTimeFor(own, target arrow.DataType) bool {
	return GetCellType(target) == cell.TimestampTZType && GetCellType(own).IsTemporal() && GetCellType(own) != cell.TimestampTZType
}

// ConvertLocalTimes returns the instants of dates or timestamps that are in a zone.
func ConvertLocalTimes(column arrow.Array, target *arrow.TimestampType, zone *time.Location) (arrow.Array, error) {
	column, err := CloneAs(column, &arrow.TimestampType{Unit: target.Unit})
	if err != nil {
		return nil, err
	}
	values := GetValues[arrow.Timestamp](column)
	for row, value := range values {
		micros := value.ToTime(target.Unit).UnixMicro()
		offset := time.Duration(cell.Time{Micros: micros}.GetInstant(zone)-micros) * time.Microsecond
		values[row] += arrow.Timestamp(offset / target.Unit.Multiplier())
	}
	return replaceType(column, target), nil
}
