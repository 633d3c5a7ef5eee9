package eval

import "github.com/thresher-sql/thresher/internal/core"

type (
	// Metric has a Name, a Description and a Formula.
	Metric = core.Metric
	// Metrics is an ordered set. Find(name) returns a member, such as "mcc" or "recall_at_fpr(0.01)".
	Metrics = core.Metrics
)

// The sets of all metrics: those of a [Point] or a [Curve], and those of a [Summary].
var (
	PointMetrics   = core.PointMetrics
	SummaryMetrics = core.SummaryMetrics
)

// The common metrics of a [Point] or a [Curve].
var (
	Accuracy         = core.Accuracy
	BalancedAccuracy = core.BalancedAccuracy
	Precision        = core.Precision
	Recall           = core.Recall
	Specificity      = core.Specificity
	FPR              = core.FPR
	FNR              = core.FNR
	NPV              = core.NPV
	F1               = core.F1
	FBeta            = core.FBeta
	MCC              = core.MCC
	Youden           = core.Youden
	Cost             = core.Cost
)

// The common metrics of a [Summary].
var (
	ROCAUC           = core.ROCAUC
	AveragePrecision = core.AveragePrecision
	BestF1           = core.BestF1
	KS               = core.KS
	LogLoss          = core.LogLoss
	Brier            = core.Brier
	Prevalence       = core.Prevalence
	BaselineAccuracy = core.BaselineAccuracy
)
