// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotation as text. */
#include "annotate/annotation.h"
#include "report/shorten.h"
#include "report/table.h"
#include "util/text.h"

#define SKID "a slow instruction's samples often land on the next"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

struct page {
	FILE *out;
	const struct annotation *annotation;
	const struct annotated *function;
	struct text_style style;
	struct table *table;
	size_t name_width; /* The most columns for a function's name inside a line. */
	size_t text_columns; /* The number of columns after the counts. */
};

static char *shortened_name(const struct page *page, const char *name)
{
	g_autofree char *safe = escape_for_terminal(name);

	return shorten_name(safe, page->name_width);
}

static size_t event_count(const struct page *page)
{
	return page->annotation->account->columns.count;
}

static void write_legend(const struct page *page)
{
	const struct annotation *annotation = page->annotation;
	g_autofree char *event = column_name(annotation, 0);
	FILE *out = page->out;

	if (event_count(page) > 1)
		print_prose(out, "EVENT     the share of the function's count of that event");
	else
		print_prose(out, "Percent   the share of the function's samples");
	print_prose(out, "Samples   how many there are%s%s, on all CPUs together",
		    event_count(page) > 1 ? " of " : "", event_count(page) > 1 ? event : "");
	if (annotation->cpus->len)
		print_prose(out, "cpuN      the samples on that CPU");
	if (!annotation->options->with_code)
		return;
	print_prose(out, "Address   as the file has it; > is jumped to, ! has samples inside it");
	if (has_choice_of_syntax(annotation))
		print_prose(out, "Code      in %s syntax (see --syntax); " SKID,
			    annotation->options->syntax == SYNTAX_ATT ? "AT&T" : "Intel");
	else
		print_prose(out, "Code      " SKID);
}

static void write_title(const struct page *page)
{
	const struct annotated *function = page->function;
	const struct symbol_file *code = function->code_file, *dwarf = function->dwarf_file;
	g_autofree char *name = shortened_name(page, function->name);

	fputs(page->style.colour ? "\n\033[" STYLE_BOLD "m" : "\n", page->out);
	print_prose(page->out, "%s in %s (%s%s%s): %" PRIu64 " samples, %.2f%% of all", name,
		    function->image->name, function->domain ? function->domain->name : "",
		    function->domain ? ", " : "",
		    mode_title(&page->annotation->account->session->info, function->mode),
		    function->amounts[0].samples,
		    column_percent(&page->annotation->account->columns, function->amounts, 0));
	fputs(page->style.colour ? "\033[0m" : "", page->out);
	if (code)
		print_prose(page->out, "Code:   %s", code->path);
	if (dwarf && dwarf != code)
		print_prose(page->out, "Lines:  %s", dwarf->path);
	if (function->first_line.file && function->first_line.file->found_at)
		print_prose(page->out, "Source: %s", function->first_line.file->found_at);
	if (function->bias && page->annotation->options->with_code)
		print_prose(page->out, "It ran at these addresses plus 0x%" PRIx64 ".",
			    function->bias);
}

static void add_count_columns(const struct page *page)
{
	for (size_t i = 0; i < page->annotation->nr_columns; i++) {
		g_autofree char *name = column_name(page->annotation, i);

		table_column(page->table, !i && event_count(page) == 1 ? "Percent" : name,
			     ALIGN_RIGHT);
		if (i + 1 == event_count(page))
			table_column(page->table, "Samples", ALIGN_RIGHT);
	}
}

static void add_blanks(const struct page *page, size_t count)
{
	while (count--)
		table_cell(page->table, "%s", "");
}

static void add_count(const struct page *page, uint64_t count)
{
	if (count)
		table_cell(page->table, "%" PRIu64, count);
	else
		add_blanks(page, 1);
}

static void add_counts(const struct page *page, const struct amount *amounts)
{
	for (size_t i = 0; i < event_count(page); i++) {
		double share = function_percent(page->function, amounts, i);

		if (samples_in(amounts, i))
			table_cell(page->table, "%.2f%%", share);
		else
			add_blanks(page, 1);
		table_style(page->table, share >= HOT_PERCENT  ? STYLE_RED :
					 share >= WARM_PERCENT ? STYLE_GREEN :
								 NULL);
	}
	add_count(page, samples_in(amounts, 0));
	for (size_t i = event_count(page); i < page->annotation->nr_columns; i++)
		add_count(page, samples_in(amounts, i));
}

/* A row with nothing but text, in its last column. */
static void add_remark(const struct page *page, const char *style, const char *text)
{
	add_counts(page, NULL);
	add_blanks(page, page->text_columns - 1);
	table_cell(page->table, "%s", text);
	table_style(page->table, style);
}

/* Adds the source line above its instructions, which begin at index @first. */
static void add_line_heading(const struct page *page, size_t first)
{
	const struct annotated *function = page->function;
	const struct line *line = &instruction_at(function, first)->line;
	g_autoptr(GString) heading = g_string_new("(no line)");
	g_autofree char *text = NULL;
	const char *inlined = NULL;

	for (size_t i = first; !inlined && i < function->instructions->len &&
			       is_same_line(line, &instruction_at(function, i)->line);
	     i++)
		inlined = instruction_at(function, i)->inlined;

	if (line->file) {
		g_string_printf(heading, "%s:%d", line->file->name, line->number);
		text = g_strchug(expand_tabs(source_text(line->file, line->number) ?: ""));
	}
	if (inlined) {
		g_autofree char *name = shortened_name(page, inlined);

		g_string_append_printf(heading, " (%s)", name);
	}
	if (text && *text)
		g_string_append_printf(heading, "  %s", text);
	add_remark(page, STYLE_CYAN, heading->str);
}

static void add_instruction(const struct page *page, const struct instruction *instruction)
{
	const char *mark = instruction->inside ? "!" : instruction->is_jumped_to ? ">" : " ";
	g_autofree char *target =
		instruction->target ? shortened_name(page, instruction->target) : NULL;

	add_counts(page, instruction->line.amounts);
	table_cell(page->table, "%" PRIx64, page->function->address + instruction->offset);
	if (page->style.with_bytes) {
		g_autofree char *bytes = format_hex_bytes(
			instruction->bytes, instruction->bytes ? instruction->size : 0);

		table_cell(page->table, "%s", bytes);
	}
	table_cell(page->table, "%s %s%s%s%s", mark, instruction->text ?: "(no code)",
		   target ? " <" : "", target ?: "", target ? ">" : "");
}

/* For each instruction, whether it is within @context of an instruction with samples. */
static bool *find_shown(const struct annotated *function, size_t context)
{
	size_t count = function->instructions->len, done = 0;
	bool *is_shown = g_new0(bool, count);

	context = MIN(context, count);
	for (size_t i = 0; i < count; i++)
		if (instruction_at(function, i)->line.amounts)
			for (done = MAX(done, i - MIN(i, context));
			     done < count && done <= i + context; done++)
				is_shown[done] = true;
	return is_shown;
}

static void add_instructions(struct page *page)
{
	const struct annotated *function = page->function;
	g_autofree bool *is_shown = find_shown(function, page->style.context);
	struct line last = {};

	table_column(page->table, "Address", ALIGN_RIGHT);
	if (page->style.with_bytes) {
		table_column(page->table, "Bytes", ALIGN_LEFT);
		table_overflow(page->table, OVERFLOW_KEEP);
	}
	table_column(page->table, "Code", ALIGN_LEFT);
	table_overflow(page->table, OVERFLOW_WRAP);
	page->text_columns = 2 + page->style.with_bytes;

	for (size_t i = 0; i < function->instructions->len; i++) {
		const struct instruction *instruction = instruction_at(function, i);

		if (!is_shown[i]) {
			if (!i || is_shown[i - 1])
				add_remark(page, STYLE_DIM, "  ...");
			last = (struct line){};
			continue;
		}
		if (!is_same_line(&last, &instruction->line) &&
		    !page->annotation->options->search.reads_nothing)
			add_line_heading(page, i);
		last = instruction->line;
		add_instruction(page, instruction);
	}
}

static void add_line(const struct page *page, const struct source_file *file, int number,
		     const struct amount *amounts)
{
	g_autofree char *text = expand_tabs(source_text(file, number) ?: "");

	add_counts(page, amounts);
	table_cell(page->table, "%s:%d", file->name, number);
	table_cell(page->table, "%s", text);
}

/*
 * Adds line @i, and its context after line number @done.  Returns the last number that was added,
 * or 0 at the end of a file.
 */
static int64_t add_line_in_context(const struct page *page, size_t i, int64_t done)
{
	const struct annotated *function = page->function;
	const struct line *line = line_at(function, i);
	const struct line *next = i + 1 < function->lines->len ? line + 1 : NULL;
	int64_t context = source_text(line->file, line->number) ?
				  MIN(page->style.context, MAX_SOURCE_BYTES) :
				  0;
	int64_t first = MAX(line->number - context, done + 1), last = line->number + context;

	if (context)
		last = MIN(last, line->file->lines->len);
	if (next && next->file == line->file)
		last = MIN(last, next->number - 1);
	if (i && context && (!done || first > done + 1))
		add_remark(page, STYLE_DIM, "...");
	for (int64_t number = first; number <= last; number++)
		add_line(page, line->file, number, number == line->number ? line->amounts : NULL);
	return next && next->file == line->file ? last : 0;
}

static void add_lines(struct page *page)
{
	int64_t done = 0;

	table_column(page->table, "Line", ALIGN_LEFT);
	table_column(page->table, "Source", ALIGN_LEFT);
	table_overflow(page->table, OVERFLOW_WRAP);
	page->text_columns = 2;
	for (size_t i = 0; i < page->function->lines->len; i++) {
		const struct line *line = line_at(page->function, i);

		if (line->file) {
			done = add_line_in_context(page, i, done);
		} else {
			add_counts(page, line->amounts);
			table_cell(page->table, "(no line)");
			add_blanks(page, 1);
		}
	}
}

void write_annotation_text(FILE *out, const struct annotation *annotation, struct text_style style)
{
	struct page page = {
		.out = out, .annotation = annotation, .style = style, .name_width = text_width() / 2
	};

	write_legend(&page);
	for (size_t i = 0; i < annotation->functions->len; i++) {
		g_autoptr(Table) table = page.table = table_create();

		page.function = annotation->functions->pdata[i];
		write_title(&page);
		add_count_columns(&page);
		if (annotation->options->with_code)
			add_instructions(&page);
		else
			add_lines(&page);
		table_write(table, out, style.colour);
	}
	if (annotation->omitted || annotation->unresolved)
		fputc('\n', out);
	if (annotation->omitted)
		print_prose(
			out, "... and %zu more functions; name one, or see %s", annotation->omitted,
			annotation->options->threshold ? "--threshold and --limit" : "--limit 0");
	if (annotation->unresolved)
		print_prose(out, "%" PRIu64 " samples are in no known function.",
			    annotation->unresolved);
}
