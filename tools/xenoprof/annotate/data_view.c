// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotation as JSON or CSV.  The fields are a stable interface: add, but never change. */
#include <math.h>

#include "annotate/annotation.h"
#include "util/text.h"

#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12))

static json_t *percent_json(double share)
{
	return json_real(round(share * 100) / 100);
}

static json_t *columns_json(const struct annotation *annotation, const struct amount *amounts,
			    size_t first, size_t end)
{
	json_t *object = json_object();

	for (size_t i = first; i < end; i++) {
		g_autofree char *name = column_name(annotation, i);
		g_autofree char *valid = g_utf8_make_valid(name, -1);

		json_set(object, valid, json_integer(samples_in(amounts, i)));
	}
	return object;
}

static void set_counts(json_t *object, const struct annotation *annotation,
		       const struct amount *amounts, double share)
{
	size_t events = annotation->account->columns.count;

	json_set(object, "samples", json_integer(samples_in(amounts, 0)));
	json_set(object, "percent", percent_json(share));
	if (events > 1)
		json_set(object, "events", columns_json(annotation, amounts, 0, events));
	if (annotation->cpus->len)
		json_set(object, "cpus",
			 columns_json(annotation, amounts, events, annotation->nr_columns));
}

static void set_line(json_t *object, const struct annotation *annotation,
		     const struct annotated *function, const struct line *line)
{
	json_set(object, "file", json_text(line->file ? line->file->path : NULL));
	json_set(object, "line", line->file ? json_integer(line->number) : json_null());
	set_counts(object, annotation, line->amounts, function_percent(function, line->amounts, 0));
}

static json_t *instructions_json(const struct annotation *annotation,
				 const struct annotated *function)
{
	json_t *list = json_array();

	for (size_t i = 0; i < function->instructions->len; i++) {
		const struct instruction *instruction = instruction_at(function, i);
		g_autofree char *bytes = instruction->bytes ? format_hex_bytes(instruction->bytes,
									       instruction->size) :
							      NULL;
		json_t *object = json_object();

		json_set(object, "address", json_address(function->address + instruction->offset));
		json_set(object, "offset", json_integer(instruction->offset));
		json_set(object, "bytes", json_text(bytes));
		json_set(object, "text", json_text(instruction->text));
		json_set(object, "target", json_text(instruction->target));
		set_line(object, annotation, function, &instruction->line);
		json_set(object, "inlined", json_text(instruction->inlined));
		json_set(object, "inside", json_integer(instruction->inside));
		json_array_append_new(list, object);
	}
	return list;
}

static const char *text_of(const struct line *line)
{
	return line->file ? source_text(line->file, line->number) : NULL;
}

static json_t *lines_json(const struct annotation *annotation, const struct annotated *function)
{
	json_t *list = json_array();

	for (size_t i = 0; i < function->lines->len; i++) {
		json_t *object = json_object();

		set_line(object, annotation, function, line_at(function, i));
		json_set(object, "text", json_text(text_of(line_at(function, i))));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *function_json(const struct annotation *annotation, const struct annotated *function)
{
	const struct domain *domain = function->domain;
	json_t *object = json_object();

	json_set(object, "domain", json_text(domain ? domain->name : NULL));
	json_set(object, "domid", domain ? json_integer(domain->domid) : json_null());
	json_set(object, "mode", json_text(mode_names[function->mode]));
	json_set(object, "image", json_text(function->image->name));
	json_set(object, "symbol", json_text(function->name));
	json_set(object, "address", json_address(function->address));
	json_set(object, "size", json_integer(function->symbol->size));
	json_set(object, "bias", json_address(function->bias));
	json_set(object, "code_file",
		 json_text(function->code_file ? function->code_file->path : NULL));
	json_set(object, "dwarf_file",
		 json_text(function->dwarf_file ? function->dwarf_file->path : NULL));
	set_counts(object, annotation, function->amounts,
		   column_percent(&annotation->account->columns, function->amounts, 0));
	if (annotation->options->with_code)
		json_set(object, "instructions", instructions_json(annotation, function));
	json_set(object, "lines", lines_json(annotation, function));
	return object;
}

void write_annotation_json(FILE *out, const struct annotation *annotation)
{
	g_autofree char *event = column_name(annotation, 0);
	json_auto_t *header = json_object();

	json_set(header, "samples", json_integer(annotation->account->total.samples));
	json_set(header, "selected", json_integer(annotation->account->matched));
	json_set(header, "unresolved", json_integer(annotation->unresolved));
	json_set(header, "omitted", json_integer(annotation->omitted));
	json_set(header, "event", json_text(event));
	json_set(header, "syntax",
		 json_text(has_choice_of_syntax(annotation) ?
				   syntax_names[annotation->options->syntax] :
				   NULL));
	json_set(header, "warnings", json_texts(annotation->warnings));
	fputc('{', out);
	json_dumpf(header, out, JSON_STYLE | JSON_EMBED);

	fputs(",\n \"functions\": [", out);
	for (size_t i = 0; i < annotation->functions->len; i++) {
		json_auto_t *function = function_json(annotation, annotation->functions->pdata[i]);

		fputs(i ? ",\n  " : "\n  ", out);
		json_dumpf(function, out, JSON_STYLE);
	}
	fputs("]}\n", out);
}

static void write_field(FILE *out, const char *text)
{
	g_autofree char *safe = escape_for_csv(text ?: "");

	fprintf(out, "%s,", safe);
}

/* With one event and no CPU columns, an extra column would only repeat the samples. */
static size_t extra_columns(const struct annotation *annotation)
{
	return annotation->nr_columns > 1 ? annotation->nr_columns : 0;
}

/* @instruction is NULL in the row of a source line. */
static void write_row(FILE *out, const struct annotation *annotation,
		      const struct annotated *function, const struct instruction *instruction,
		      const struct line *line)
{
	g_autofree char *source = g_strchug(expand_tabs(text_of(line) ?: ""));

	write_field(out, function->domain ? function->domain->name : NULL);
	write_field(out, mode_names[function->mode]);
	write_field(out, function->image->name);
	write_field(out, function->name);
	if (instruction) {
		fprintf(out, "0x%" PRIx64 ",", function->address + instruction->offset);
		write_field(out, instruction->target);
	}
	write_field(out, instruction ? instruction->text : source);
	write_field(out, line->file ? line->file->path : NULL);
	if (line->file)
		fprintf(out, "%d", line->number);
	fprintf(out, ",%" PRIu64 ",%.2f", samples_in(line->amounts, 0),
		function_percent(function, line->amounts, 0));
	for (size_t i = 0; i < extra_columns(annotation); i++)
		fprintf(out, ",%" PRIu64, samples_in(line->amounts, i));
	fputc('\n', out);
}

void write_annotation_csv(FILE *out, const struct annotation *annotation)
{
	bool with_code = annotation->options->with_code;

	fprintf(out, "domain,mode,image,symbol,%stext,file,line,samples,percent",
		with_code ? "address,target," : "");
	for (size_t i = 0; i < extra_columns(annotation); i++) {
		g_autofree char *name = column_name(annotation, i), *safe = escape_for_csv(name);

		fprintf(out, ",%s", safe);
	}
	fputc('\n', out);

	for (size_t i = 0; i < annotation->functions->len; i++) {
		const struct annotated *function = annotation->functions->pdata[i];

		for (size_t j = 0; with_code && j < function->instructions->len; j++)
			write_row(out, annotation, function, instruction_at(function, j),
				  &instruction_at(function, j)->line);
		for (size_t j = 0; !with_code && j < function->lines->len; j++)
			write_row(out, annotation, function, NULL, line_at(function, j));
	}
}
