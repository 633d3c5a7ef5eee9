package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/internal/core"
)

// fact is a term and its value.
type fact struct{ Term, Value string }

// describeInput lists what was evaluated.
func (data *reportData) describeInput(source Source) (facts []fact) {
	plan := data.plan
	request := plan.GetRequest().Override(source.Options)
	addFact := func(term, value string) {
		if value != "" {
			facts = append(facts, fact{Term: term, Value: sanitizeText(value, 300)})
		}
	}
	addFact("Input", strings.Join(source.Names, ", ")+source.Query)
	if request.Has(query.TableVersionOption) {
		addFact("Table version", fmt.Sprint(request.Get(query.TableVersionOption)))
	}
	addFact("Labels", request.Get(query.LabelsOption))
	addFact("Derived columns", strings.Join(request.Get(query.DeriveOption), "; "))
	addFact("Filter", request.Get(query.FilterOption))
	addFact("Positive class", fmt.Sprintf("%s, in the column %s", data.names.Positive, plan.GetLayout().Label))
	addFact("Alert", fmt.Sprintf("a row with %s %s threshold", plan.GetLayout().Score[0], plan.GetOptions().Rule.GetOperator()))
	if data.counts.IsWeighted() {
		addFact("Weights", cmp.Or(plan.GetLayout().Weight, "saved with the counts")+": counts, alerts and costs are sums of weights")
	}
	var costs []string
	for index, name := range []string{"false positive", "false negative", "true positive", "true negative"} {
		if cost := request.Get(query.CostCells[index].Option); cost != "0" || index < 2 {
			costs = append(costs, cost+" for a "+name)
		}
	}
	addFact("Costs", strings.Join(costs, ", "))
	skipped := "none"
	if count := data.summary.Value(core.Skipped); count > 0 {
		skipped = formatCount(count) + ", for a missing score, label or weight. Those that only lack a label count as alerts"
	}
	addFact("Skipped rows", skipped)
	return facts
}

// compareWithMajorityClass compares the model with always predicting the majority class.
func (data *reportData) compareWithMajorityClass() (sentences []string, guess matrix) {
	value := data.summary.Value
	isNegative := data.cursor.Positives <= data.cursor.Negatives
	point := map[bool]core.Point{false: data.cursor.GetAllFlaggedPoint(), true: data.cursor.GetNoneFlaggedPoint()}[isNegative]
	guess = data.formatMatrix("The majority-class guess: always "+data.getClassName(isNegative), point)
	sentences = []string{
		fmt.Sprintf("Always predicting %s has an accuracy of %s, so the null error rate is %s.", data.getClassName(isNegative),
			formatPercent(value(core.BaselineAccuracy)), formatPercent(value(core.NullErrorRate))),
	}
	best := data.mostAccurate.stop
	switch gain := best.Value(core.Accuracy) - value(core.BaselineAccuracy); {
	case data.cursor.Positives == 0 || data.cursor.Negatives == 0:
		sentences = append(sentences, "Every row belongs to that class, so these rows cannot show whether the model separates the classes.")
	case gain <= core.Tolerance:
		sentences = append(sentences,
			"No threshold is more accurate than that. With imbalanced classes, precision and recall say more than accuracy.")
	default:
		sentences = append(sentences, fmt.Sprintf("At its most accurate threshold, %s, the model has %s, with %s fewer errors.",
			formatExact(best.Threshold), formatPercent(best.Value(core.Accuracy)), formatPercent(gain/value(core.NullErrorRate))))
	}
	if data.layout.Classes != nil {
		sentences = append(sentences, fmt.Sprintf("This page follows the %s %s. The section By %[1]s has all %[3]d.", data.layout.ClassKey,
			sanitizeText(data.layout.Classes[0], 60), len(data.layout.Classes)))
	}
	return sentences, guess
}

func (data *reportData) formatConfidence() string {
	return formatExact(roundToDigits(100*data.plan.GetOptions().Confidence, 10)) + "%"
}

func (data *reportData) listStatistics() ([]fact, error) {
	value := data.summary.Value
	facts := []fact{
		{Term: map[bool]string{false: "Rows", true: "Total weight"}[data.counts.IsWeighted()], Value: formatCount(value(core.N))},
		{Term: "ROC AUC", Value: formatDecimal(value(core.ROCAUC))},
		{Term: "Its " + data.formatConfidence() + " interval", Value: formatInterval(value(core.ROCAUCLow), value(core.ROCAUCHigh))},
		{Term: "Average precision", Value: formatDecimal(value(core.AveragePrecision))},
		{Term: "Standardized AUC to FPR " + formatExact(data.plan.GetOptions().MaxFPR), Value: formatDecimal(value(core.PartialAUCStandardized))},
	}
	if data.axis.hasProbabilities {
		facts = append(facts, fact{Term: "Brier score", Value: formatDecimal(value(core.Brier))})
	}
	facts = slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
	if data.layout.Classes == nil || data.plan.GetRequest().Has(query.ModelsOption) {
		return facts, nil
	}
	summaries := make([]*core.Summary, len(data.classes))
	for index, class := range data.classes {
		var err error
		if summaries[index], err = class.Counts.Summarize(data.plan.GetOptions(), core.ROCAUC); err != nil {
			return nil, err
		}
	}
	return append(facts,
		fact{Term: "Macro AUC of all classes", Value: formatDecimal(core.CombineClasses(core.ROCAUCMacro, summaries))},
		fact{Term: "Weighted AUC of all classes", Value: formatDecimal(core.CombineClasses(core.ROCAUCWeighted, summaries))},
	), nil
}

func (data *reportData) compareWithRival() (string, error) {
	if data.layout.Rival == "" {
		return "", nil
	}
	comparison, err := data.counts.Compare(data.plan.GetOptions())
	values := comparison.ListValues(0)
	getValue := func(name string) float64 { return values[slices.Index(core.ComparisonMetrics.ListNames(), name)] }
	text := fmt.Sprintf("The rival model, %s, has a ROC AUC of %s on the same rows, and this one %s. The difference is %s",
		sanitizeText(data.layout.Rival, 60), formatDecimal(getValue("roc_auc_b")), formatDecimal(data.summary.Value(core.ROCAUC)),
		formatDecimal(getValue("roc_auc_diff")))
	if !math.IsNaN(getValue("p_value")) {
		text += fmt.Sprintf(" (%s; p = %.4g by DeLong's paired test)",
			formatInterval(getValue("roc_auc_diff_low"), getValue("roc_auc_diff_high")), getValue("p_value"))
	}
	return text + ".", err
}

// listThresholdsAboveChance returns a sentence, and a table of round thresholds.
func (data *reportData) listThresholdsAboveChance() (string, table) {
	const maxRowCount = 100
	prevalence := formatPercent(data.summary.Value(core.Prevalence))
	if !data.lowest.isFound {
		const format = "No threshold beats chance, which takes a recall above the prevalence, %s, and a false positive rate below it."
		return fmt.Sprintf(format, prevalence), table{}
	}
	low := data.lowest.stop
	high := data.highest.stop
	stops := slices.DeleteFunc(sortStops(data.selected, data.edges, []stop{low, high}), func(s stop) bool {
		return s.Threshold < low.Threshold || s.Threshold > high.Threshold
	})
	const format = "Every threshold from %s to %s beats chance for both classes: " +
		"recall is above the prevalence, %s, and the false positive rate is below it."
	sentence := fmt.Sprintf(format, formatExact(low.Threshold), formatExact(high.Threshold), prevalence)
	return sentence, data.buildThresholdTable(sampleEvenly(stops, maxRowCount)...)
}
