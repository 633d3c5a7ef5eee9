-- Writes predictions.csv: made-up fraud scores of two models. Run: thresher sql < make_predictions.sql
CREATE MACRO uniform(i, salt) AS (md5_number_lower(i || salt) % 1000000 + 0.5) / 1000000;
CREATE MACRO noise(i, salt) AS sqrt(-2 * ln(uniform(i, salt || 'a'))) * cos(2 * pi() * uniform(i, salt || 'b'));
COPY (
  SELECT i AS id, DATE '2027-01-01' + (i % 10)::INT AS day, ['east', 'north', 'west'][1 + i % 3] AS region,
         round(1 / (1 + exp(-evidence)), 4) AS score,
         round(1 / (1 + exp(-(0.7 * evidence + 1.1 * noise(i, 'old') - 0.3))), 4) AS old_score,
         label, round(exp(3.5 + noise(i, 'amount')), 2) AS amount
  FROM (SELECT i, (uniform(i, 'label') < 0.25)::INT AS label, 3.2 * label - 2.7 + 1.8 * noise(i, 'new') AS evidence FROM range(1, 601) r(i))
  ORDER BY i
) TO 'predictions.csv';
