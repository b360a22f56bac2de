-- The demo's database: an invented budget office.
CREATE TABLE unit (
    code        TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    parent_code TEXT REFERENCES unit (code)
);
CREATE TABLE payment (
    id            INTEGER PRIMARY KEY,
    unit_code     TEXT NOT NULL REFERENCES unit (code),
    voucher_no    TEXT NOT NULL UNIQUE,
    amount        NUMERIC(14,2) NOT NULL,
    status        TEXT NOT NULL DEFAULT 'draft',
    booked_on     DATE NOT NULL,
    memo          TEXT,
    internal_note TEXT
);
CREATE INDEX payment_unit ON payment (unit_code, booked_on);
CREATE TABLE attachment (
    id         INTEGER PRIMARY KEY,
    payment_id INTEGER NOT NULL REFERENCES payment (id),
    file_name  TEXT NOT NULL,
    content    BLOB NOT NULL
);

INSERT INTO unit VALUES
    ('100', '市财政局', NULL), ('101', '市教育局', '100'), ('102', '市卫生健康委员会', '100'), ('103', '市交通运输局', '100'),
    ('104', '第一中学', '101'), ('105', '实验小学', '101'), ('106', '人民医院', '102'), ('107', '公路养护中心', '103');

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO payment
SELECT i, CAST(100 + i * 7 % 8 AS TEXT), format('记-2026-%05d', i), (i * 7919 % 9000000 + 15000) / 100.0,
       iif(i % 25 = 0, 'draft', 'approved'), date('2026-01-05', '+' || (i / 15) || ' days'),
       json_array('办公用品采购', '教学楼屋面维修', '医疗设备维保', '冬季供暖费', '道路标线施划', '教师培训经费', '水电费') ->> (i % 7)
           || '，第' || (1 + i / 1400) || '季度',
       iif(i % 40 = 3, '待内部复核', NULL)
FROM n;

INSERT INTO attachment (payment_id, file_name, content)
SELECT id, '发票扫描件-' || voucher_no || '.bin', randomblob(90000 + id * 20) FROM payment WHERE id % 400 = 7;
