package runstore

// Sum is a compensated sum, whose result is nearly independent of the order of its terms.
type Sum struct{ Total, Compensation float64 }

// Add adds a term.
func (s *Sum) Add(x float64) {
	total := s.Total + x
	taken := total - s.Total
	s.Compensation += (s.Total - (total - taken)) + (x - taken)
	s.Total = total
}

// Merge adds another sum.
func (s *Sum) Merge(other Sum) {
	s.Add(other.Total)
	s.Compensation += other.Compensation
}

// GetValue returns the total.
func (s *Sum) GetValue() float64 { return s.Total + s.Compensation }

// Totals are the numbers of rows of each class, or the sums of their weights.
type Totals struct{ Positives, Negatives float64 }

// ClassSums adds up totals with compensation. It is indexed by label: negatives first.
type ClassSums [2]Sum

// Add adds the totals of more rows.
func (c *ClassSums) Add(t Totals) {
	c[0].Add(t.Negatives)
	c[1].Add(t.Positives)
}

// GetTotals returns the sums.
func (c *ClassSums) GetTotals() Totals {
	return Totals{Positives: c[1].GetValue(), Negatives: c[0].GetValue()}
}
