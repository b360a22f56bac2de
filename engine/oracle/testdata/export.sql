ALTER SESSION SET NLS_LANGUAGE = 'AMERICAN'
/
ALTER SESSION SET NLS_TERRITORY = 'AMERICA'
/
ALTER SESSION SET NLS_CALENDAR = 'GREGORIAN'
/
ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'
/
ALTER SESSION SET NLS_SORT = 'BINARY'
/
ALTER SESSION SET NLS_COMP = 'BINARY'
/
ALTER SESSION SET NLS_NCHAR_CONV_EXCP = 'TRUE'
/
ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS'
/
ALTER SESSION SET NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF'
/
ALTER SESSION SET NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'
/
ALTER SESSION SET ROW ARCHIVAL VISIBILITY = ALL
/
ALTER SESSION SET QUERY_REWRITE_INTEGRITY = ENFORCED
/
ALTER SESSION SET COMMIT_WAIT = FORCE_WAIT
/
ALTER SESSION SET TIME_ZONE = '+00:00'
/
ALTER SESSION SET DDL_LOCK_TIMEOUT = 60
/
SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'),
  (SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'),
  (SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_NCHAR_CHARACTERSET'),
  (SELECT MAX(version) FROM product_component_version WHERE product LIKE 'Oracle%') FROM dual
/
SELECT owner, object_name FROM all_objects WHERE namespace IN (1, 4) AND subobject_name IS NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION SELECT owner, constraint_name FROM all_constraints WHERE generated = 'USER NAME' AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
/
SELECT t.owner, t.table_name, t.num_rows, o.object_id || '/' || TO_CHAR(o.last_ddl_time, 'YYYYMMDDHH24MISS'),
  (SELECT COUNT(*) FROM all_triggers g WHERE g.table_owner = t.owner AND g.table_name = t.table_name AND g.status = 'ENABLED'),
  (SELECT COUNT(*) FROM all_constraints k WHERE k.owner = t.owner AND k.table_name = t.table_name AND k.constraint_type = 'C'
    AND k.status = 'ENABLED' AND NOT REGEXP_LIKE(k.search_condition_vc, '^"[^"]+" IS NOT NULL$'))
FROM all_tables t JOIN all_objects o ON o.owner = t.owner AND o.object_name = t.table_name AND o.object_type = 'TABLE'
WHERE t.temporary = 'N' AND t.nested = 'NO' AND t.secondary = 'N' AND t.dropped = 'NO' AND NVL(t.iot_type, 'IOT') = 'IOT'
  AND (t.owner, t.table_name) NOT IN (SELECT owner, container_name FROM all_mviews UNION ALL SELECT log_owner, log_table FROM all_mview_logs
    UNION ALL SELECT owner, table_name FROM all_external_tables) AND t.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY t.owner, t.table_name
/
SELECT owner, container_name, 'MATERIALIZED VIEW' FROM all_mviews WHERE owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, 'EXTERNAL TABLE' FROM all_external_tables WHERE owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, 'OBJECT TABLE' FROM all_object_tables WHERE nested = 'NO' AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY 1, 2
/
SELECT c.owner, c.table_name, c.column_name, c.data_type, c.data_type_owner, c.data_length, c.data_precision, c.data_scale,
  c.char_length, c.char_used, c.nullable, c.virtual_column, i.generation_type, NULL, c.data_default, c.default_on_null
FROM all_tab_cols c LEFT JOIN all_tab_identity_cols i ON i.owner = c.owner AND i.table_name = c.table_name AND i.column_name = c.column_name
WHERE c.user_generated = 'YES' AND c.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY c.owner, c.table_name, c.column_id, c.internal_column_id
/
SELECT owner, table_name, NULL, comments FROM all_tab_comments WHERE comments IS NOT NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, column_name, comments FROM all_col_comments WHERE comments IS NOT NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY 1, 2
/
SELECT k.owner, k.table_name, k.constraint_name, c.column_name, k.constraint_type, k.generated, k.validated,
  k.r_owner, k.r_constraint_name, k.delete_rule, k.deferred
FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
WHERE k.constraint_type IN ('P', 'U', 'R') AND k.status = 'ENABLED' AND k.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY k.owner, k.table_name, k.constraint_name, c.position
/
SELECT x.table_owner, x.table_name, x.index_name, c.column_name, x.uniqueness, x.index_type, c.descend, e.column_expression
FROM all_indexes x JOIN all_ind_columns c ON c.index_owner = x.owner AND c.index_name = x.index_name
  LEFT JOIN all_ind_expressions e ON e.index_owner = c.index_owner AND e.index_name = c.index_name AND e.column_position = c.column_position
WHERE x.table_owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
  AND NOT EXISTS (SELECT 1 FROM all_constraints k WHERE k.owner = x.table_owner AND k.table_name = x.table_name AND k.index_name = x.index_name
    AND k.status = 'ENABLED' AND k.validated = 'VALIDATED')
ORDER BY x.table_owner, x.table_name, x.index_name, c.column_position
/
SELECT object_owner, object_name, policy_name FROM all_policies WHERE enable = 'YES' AND sel = 'YES'
  AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT ACCESS POLICY')
/
SELECT object_owner, object_name, policy_name FROM redaction_policies WHERE enable = 'YES'
  AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT REDACTION POLICY')
/
SELECT d.current_scn, d.dbid, d.resetlogs_change#, TO_CHAR(c.open_time, 'YYYYMMDDHH24MISS')
FROM v$database d, v$containers c WHERE c.con_id = SYS_CONTEXT('USERENV', 'CON_ID')
/
SET TRANSACTION READ ONLY
/
SELECT 1 FROM "APP"."PAYMENT" FETCH FIRST 1 ROWS ONLY
/
SELECT owner, object_name FROM all_objects WHERE namespace IN (1, 4) AND subobject_name IS NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION SELECT owner, constraint_name FROM all_constraints WHERE generated = 'USER NAME' AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
/
SELECT t.owner, t.table_name, t.num_rows, o.object_id || '/' || TO_CHAR(o.last_ddl_time, 'YYYYMMDDHH24MISS'),
  (SELECT COUNT(*) FROM all_triggers g WHERE g.table_owner = t.owner AND g.table_name = t.table_name AND g.status = 'ENABLED'),
  (SELECT COUNT(*) FROM all_constraints k WHERE k.owner = t.owner AND k.table_name = t.table_name AND k.constraint_type = 'C'
    AND k.status = 'ENABLED' AND NOT REGEXP_LIKE(k.search_condition_vc, '^"[^"]+" IS NOT NULL$'))
FROM all_tables t JOIN all_objects o ON o.owner = t.owner AND o.object_name = t.table_name AND o.object_type = 'TABLE'
WHERE t.temporary = 'N' AND t.nested = 'NO' AND t.secondary = 'N' AND t.dropped = 'NO' AND NVL(t.iot_type, 'IOT') = 'IOT'
  AND (t.owner, t.table_name) NOT IN (SELECT owner, container_name FROM all_mviews UNION ALL SELECT log_owner, log_table FROM all_mview_logs
    UNION ALL SELECT owner, table_name FROM all_external_tables) AND t.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY t.owner, t.table_name
/
SELECT owner, container_name, 'MATERIALIZED VIEW' FROM all_mviews WHERE owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, 'EXTERNAL TABLE' FROM all_external_tables WHERE owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, 'OBJECT TABLE' FROM all_object_tables WHERE nested = 'NO' AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY 1, 2
/
SELECT c.owner, c.table_name, c.column_name, c.data_type, c.data_type_owner, c.data_length, c.data_precision, c.data_scale,
  c.char_length, c.char_used, c.nullable, c.virtual_column, i.generation_type, NULL, c.data_default, c.default_on_null
FROM all_tab_cols c LEFT JOIN all_tab_identity_cols i ON i.owner = c.owner AND i.table_name = c.table_name AND i.column_name = c.column_name
WHERE c.user_generated = 'YES' AND c.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY c.owner, c.table_name, c.column_id, c.internal_column_id
/
SELECT owner, table_name, NULL, comments FROM all_tab_comments WHERE comments IS NOT NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
UNION ALL SELECT owner, table_name, column_name, comments FROM all_col_comments WHERE comments IS NOT NULL AND owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY 1, 2
/
SELECT k.owner, k.table_name, k.constraint_name, c.column_name, k.constraint_type, k.generated, k.validated,
  k.r_owner, k.r_constraint_name, k.delete_rule, k.deferred
FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
WHERE k.constraint_type IN ('P', 'U', 'R') AND k.status = 'ENABLED' AND k.owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
ORDER BY k.owner, k.table_name, k.constraint_name, c.position
/
SELECT x.table_owner, x.table_name, x.index_name, c.column_name, x.uniqueness, x.index_type, c.descend, e.column_expression
FROM all_indexes x JOIN all_ind_columns c ON c.index_owner = x.owner AND c.index_name = x.index_name
  LEFT JOIN all_ind_expressions e ON e.index_owner = c.index_owner AND e.index_name = c.index_name AND e.column_position = c.column_position
WHERE x.table_owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
  AND NOT EXISTS (SELECT 1 FROM all_constraints k WHERE k.owner = x.table_owner AND k.table_name = x.table_name AND k.index_name = x.index_name
    AND k.status = 'ENABLED' AND k.validated = 'VALIDATED')
ORDER BY x.table_owner, x.table_name, x.index_name, c.column_position
/
SELECT "ID" AS "$1", "Amount" AS "$2", "MEMO" AS "$3", TO_CHAR("STAMP", 'SYYYY-MM-DD HH24:MI:SS') AS "$4", CASE WHEN DBMS_LOB.GETLENGTH("MEMO") <= 1000 THEN DBMS_LOB.SUBSTR("MEMO", 1000, 1) END AS "$5" FROM "APP"."PAYMENT" WHERE ("STAMP" >= TO_DATE('2024-01-02 00:00:00', 'SYYYY-MM-DD HH24:MI:SS') OR "STAMP" IS NULL OR "APP"."PAYMENT".ORA_ROWSCN >= 1000 OR "APP"."PAYMENT".ORA_ROWSCN IS NULL)
/
SELECT "ID" AS "$1" FROM "APP"."PAYMENT"
/
ROLLBACK
/
