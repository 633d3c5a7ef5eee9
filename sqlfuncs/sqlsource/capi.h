// The part of the linked DuckDB's C API that this package calls. Handles are opaque.
#pragma once
#include <stdint.h>
#include <stdlib.h>

typedef void *handle;
typedef struct { uint64_t words[6]; } result;

int duckdb_open_ext(const char *, handle *, handle, char **);
void duckdb_close(handle *);
int duckdb_connect(handle, handle *);
void duckdb_disconnect(handle *);
void duckdb_interrupt(handle);
void duckdb_free(void *);
uint64_t duckdb_extract_statements(handle, const char *, handle *);
const char *duckdb_extract_statements_error(handle);
void duckdb_destroy_extracted(handle *);
int duckdb_prepare_extracted_statement(handle, handle, uint64_t, handle *);
const char *duckdb_prepare_error(handle);
void duckdb_destroy_prepare(handle *);
uint64_t duckdb_nparams(handle);
char *duckdb_parameter_name(handle, uint64_t);
int duckdb_bind_varchar(handle, uint64_t, const char *);
int duckdb_bind_double(handle, uint64_t, double);
int duckdb_param_type(handle, uint64_t);
int duckdb_execute_prepared_streaming(handle, result *);
const char *duckdb_result_error(result *);
int duckdb_result_return_type(result);
void duckdb_destroy_result(result *);
uint64_t duckdb_column_count(result *);
const char *duckdb_column_name(result *, uint64_t);
handle duckdb_column_logical_type(result *, uint64_t);
void duckdb_destroy_logical_type(handle *);
handle duckdb_fetch_chunk(result);
void duckdb_destroy_data_chunk(handle *);
handle duckdb_result_get_arrow_options(result *);
void duckdb_destroy_arrow_options(handle *);
handle duckdb_to_arrow_schema(handle, handle *, const char **, uint64_t, void *);
handle duckdb_data_chunk_to_arrow(handle, handle, void *);
const char *duckdb_error_data_message(handle);
void duckdb_destroy_error_data(handle *);
handle duckdb_schema_from_arrow(handle, void *, handle *);
void duckdb_destroy_arrow_converted_schema(handle *);
handle duckdb_data_chunk_from_arrow(handle, void *, handle, handle *);
void duckdb_connection_get_arrow_options(handle, handle *);
handle duckdb_create_data_chunk(handle *, uint64_t);
handle duckdb_data_chunk_get_vector(handle, uint64_t);
void duckdb_data_chunk_set_size(handle, uint64_t);
handle duckdb_vector_get_column_type(handle);
void duckdb_vector_reference_vector(handle, handle);
void duckdb_vector_copy_sel(handle, handle, handle, uint64_t, uint64_t, uint64_t);
handle duckdb_create_selection_vector(uint64_t);
uint32_t *duckdb_selection_vector_get_data_ptr(handle);
void duckdb_destroy_selection_vector(handle);
int duckdb_get_type_id(handle);
handle duckdb_list_type_child_type(handle);
handle duckdb_array_type_child_type(handle);
uint64_t duckdb_struct_type_child_count(handle);
handle duckdb_struct_type_child_type(handle, uint64_t);
int duckdb_create_config(handle *);
int duckdb_set_config(handle, const char *, const char *);
void duckdb_destroy_config(handle *);
void duckdb_add_replacement_scan(handle, void *, uintptr_t, void *);
void duckdb_replacement_scan_set_function_name(handle, const char *);
void duckdb_replacement_scan_add_parameter(handle, handle);
handle duckdb_create_varchar(const char *);
void duckdb_destroy_value(handle *);

// Defined in Go.
void thresherReplaceDirectory(handle, char *, uintptr_t);
