package cell

import (
	"fmt"
	"time"
	_ "time/tzdata" // a container may lack the zone database
)

// LoadZone returns the time zone of the time_zone option.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("time_zone is %q, but must be a name from the IANA database, such as UTC or America/New_York", name)
	}
	return zone, nil
}

// GetOffset returns a zone's offset from UTC at an instant. Both are in microseconds.
func GetOffset(instant int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * 1e6
}

// ConvertToInstant converts microseconds of wall-clock time in a zone to UTC. As in DuckDB, a repeated
// time is its later instant, and a skipped time has the offset from before the transition.
func ConvertToInstant(wallClock int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return wallClock
	}
	laterOffset := GetOffset(wallClock+MicrosPerDay, zone)
	if GetOffset(wallClock-laterOffset, zone) == laterOffset {
		return wallClock - laterOffset
	}
	return wallClock - GetOffset(wallClock-MicrosPerDay, zone)
}
