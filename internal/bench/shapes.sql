-- Tables unlike payments, for PostgreSQL: psql -v shape=NAME -f shapes.sql. Each has a column n to change and delete by.
SELECT :'shape' = 'text_key' AS text_key, :'shape' = 'uuid_key' AS uuid_key, :'shape' = 'composite_key' AS composite_key,
       :'shape' = 'wide' AS wide, :'shape' = 'json' AS json, :'shape' = 'long_text' AS long_text, :'shape' = 'deep' AS deep \gset
\if :text_key
CREATE TABLE item (code varchar(60) PRIMARY KEY, n int NOT NULL, note varchar(80));
INSERT INTO item SELECT '单位-' || md5(g::text), g, 'note ' || g % 977 FROM generate_series(1, 200000) g;
\elif :uuid_key
CREATE TABLE item (id uuid PRIMARY KEY, n int NOT NULL, note varchar(80));
INSERT INTO item SELECT md5(g::text)::uuid, g, 'note ' || g % 977 FROM generate_series(1, 200000) g;
\elif :composite_key
CREATE TABLE item (year smallint, unit varchar(12), day date, line int, n int NOT NULL, note varchar(80), PRIMARY KEY (year, unit, day, line));
INSERT INTO item SELECT 2000 + g % 27, 'U' || g % 311, date '2026-01-01' + g % 365, g / 1000, g, 'note ' || g % 977 FROM generate_series(1, 200000) g;
\elif :wide
SELECT format('CREATE TABLE item AS SELECT g AS n, ''x''::varchar(80) AS note, %s FROM generate_series(1, 20000) g', string_agg(format(
  (ARRAY['(g * %1$s) %% 9973 AS c%1$s', '(g * %1$s / 7.0)::numeric(14,2) AS c%1$s', '(''v'' || (g + %1$s) %% 53)::varchar(8) AS c%1$s'])[c % 3 + 1], c), ', '))
FROM generate_series(1, 198) c \gexec
ALTER TABLE item ADD PRIMARY KEY (n);
\elif :json
CREATE TABLE item (n int PRIMARY KEY, note varchar(80), body jsonb);
INSERT INTO item SELECT g, 'x', jsonb_build_object('id', g, 'name', md5(g::text), 'tags', jsonb_build_array(g % 7, g % 11, '标签'),
  'address', jsonb_build_object('city', 'C' || g % 300, 'zip', 100000 + g % 9000)) FROM generate_series(1, 200000) g;
\elif :long_text
CREATE TABLE item (n int PRIMARY KEY, note varchar(80), body text);
INSERT INTO item SELECT g, 'x', (SELECT string_agg('第' || w || '条 ' || md5((g * w % 5000)::text), ' ') FROM generate_series(1, 200) w) FROM generate_series(1, 5000) g;
\elif :deep
CREATE TABLE level0 (n int PRIMARY KEY);
INSERT INTO level0 SELECT generate_series(1, 5000);
SELECT format('CREATE TABLE %1$s (n int PRIMARY KEY, parent int REFERENCES level%2$s (n), note varchar(80))', name, l - 1),
       format('INSERT INTO %1$s SELECT g, 5001 - g, ''x'' FROM generate_series(1, 5000) g', name), format('CREATE INDEX ON %1$s (parent)', name)
FROM (SELECT l, CASE l WHEN 40 THEN 'item' ELSE 'level' || l END AS name FROM generate_series(1, 40) l) levels ORDER BY l \gexec
\endif
VACUUM ANALYZE;
