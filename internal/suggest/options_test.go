package suggest

import (
	"fmt"
	"testing"
)

func TestFormatErrorRenamesOnlyOptions(t *testing.T) {
	inner := Errorf("set %s", NewOption("date_order", "dmy"))
	err := fmt.Errorf("--skip-nan.csv: %w", Errorf("cannot parse %q: %w, or add %s", "--skip-nan", inner, NewOption("skip_nan")))
	for actual, expected := range map[string]string{
		err.Error(): `--skip-nan.csv: cannot parse "--skip-nan": set --date-order dmy, or add --skip-nan`,
		FormatError(err, func(o Option) string { return o.Name + "=" + o.Value }): `--skip-nan.csv: cannot parse "--skip-nan": ` +
			"set date_order=dmy, or add skip_nan=",
	} {
		if actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}
