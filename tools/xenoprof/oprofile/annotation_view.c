// SPDX-License-Identifier: GPL-2.0-or-later
#include "oprofile/annotation_view.h"

#include "export/output.h"
#include "oprofile/view.h"
#include "util/file.h"
#include "util/text.h"

#define COUNTS_WIDTH 15
#define FILE_TOTAL " * Total samples for file : "

/* A source line that has samples, or on which a function begins. */
struct mark {
	int number;
	const struct amount *amounts;
	const struct annotated *begins;
};

/* A source file, with the marks of all functions that have lines in it, whatever their images. */
struct marked_file {
	const struct source_file *source;
	struct amount *amounts;
	GArray *marks;
};

/* Escapes @text, but keeps its tabs, so that the source keeps its indentation. */
static void write_safely(FILE *out, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "\t", -1);

	for (char **part = parts; *part; part++) {
		g_autofree char *safe = escape_for_terminal(*part);

		fprintf(out, "%s%s", part == parts ? "" : "\t", safe);
	}
}

static void write_counts(FILE *out, const struct annotation *annotation,
			 const struct amount *amounts)
{
	char text[OP_PERCENT_SIZE];

	for (size_t i = 0; i < annotation->nr_columns; i++)
		fprintf(out, "%s%6" PRIu64 " %s", i ? " " : "", amounts[i].samples,
			op_format_percent(
				text, column_percent(&annotation->account->columns, amounts, i)));
}

static void start_line(FILE *out, const struct annotation *annotation, const struct amount *amounts)
{
	if (amounts)
		write_counts(out, annotation, amounts);
	fprintf(out, "%*s:", amounts ? 1 : (int)annotation->nr_columns * COUNTS_WIDTH, "");
}

static void write_total(FILE *out, const struct annotation *annotation,
			const struct annotated *function)
{
	fputs(" /* ", out);
	write_safely(out, function->name);
	fputs(" total: ", out);
	write_counts(out, annotation, function->amounts);
	fputs(" */", out);
}

static void write_preamble(FILE *out, const struct op_listing *listing)
{
	g_autofree char *header = NULL;
	g_auto(GStrv) lines = NULL;
	size_t size;
	const struct op_view view = { .out = open_memstream(&header, &size),
				      .profile = listing->profile };

	if (view.out) {
		op_write_header(&view);
		fclose(view.out);
	}
	fputs("/* \n * Command line: ", out);
	write_safely(out, listing->command_line);
	fputs("\n * \n", out);
	lines = g_strsplit(header ?: "", "\n", -1);
	for (char **line = lines; *line && **line; line++)
		fprintf(out, " * %s\n", *line);
	fputs(" */\n", out);
}

static bool is_file_chosen(const struct op_listing *listing, const struct source_file *file)
{
	const char *path = file ? file->path : NULL;
	g_autofree char *name = path ? g_path_get_basename(path) : NULL;

	return (!listing->files || op_matches(listing->files, path) ||
		op_matches(listing->files, name)) &&
	       !op_matches(listing->excluded_files, path) &&
	       !op_matches(listing->excluded_files, name);
}

static bool fail_without_files(GError **error)
{
	return fail(error,
		    "no source file is left; check --include-file, --exclude-file and --threshold");
}

static void write_instruction(FILE *out, const struct op_listing *listing,
			      const struct annotated *function,
			      const struct instruction *instruction)
{
	start_line(out, listing->annotation, instruction->line.amounts);
	fprintf(out, "%8" PRIx64 ":\t", function->address + instruction->offset);
	if (listing->with_bytes && instruction->bytes) {
		for (size_t i = 0; i < MAX(instruction->size, 7); i++)
			if (i < instruction->size)
				fprintf(out, "%02x ", instruction->bytes[i]);
			else
				fputs("   ", out);
		fputc('\t', out);
	}
	fputs(instruction->text ?: "(no code)", out);
	if (instruction->target) {
		fputs(" <", out);
		write_safely(out, instruction->target);
		fputc('>', out);
	}
	fputc('\n', out);
}

static void write_function(FILE *out, const struct op_listing *listing,
			   const struct annotated *function)
{
	const struct annotation *annotation = listing->annotation;
	struct line last = {};

	fprintf(out, "%016" PRIx64 " <", function->address);
	write_safely(out, function->name);
	fputs(">:", out);
	write_total(out, annotation, function);
	fputc('\n', out);

	for (size_t i = 0; i < function->instructions->len; i++) {
		const struct instruction *instruction = instruction_at(function, i);
		const struct line *line = &instruction->line;

		if (line->file && !is_same_line(line, &last) &&
		    source_text(line->file, line->number)) {
			start_line(out, annotation, NULL);
			write_safely(out, source_text(line->file, line->number));
			fputc('\n', out);
		}
		last = *line;
		write_instruction(out, listing, function, instruction);
	}
}

static void write_image_title(FILE *out, const struct annotation *annotation,
			      const struct annotated *function)
{
	const struct symbol_file *file = function->code_file;

	start_line(out, annotation, NULL);
	write_safely(out, file ? file->path : function->image->name);
	fprintf(out, ":     file format %s",
		!file	       ? "unknown" :
		file->is_32bit ? "elf32-i386" :
				 file->arch->elf_format);
	if (function->domain && function->domain->domid)
		fprintf(out, " (domain%" PRIu32 ")", function->domain->domid);
	fputc('\n', out);
}

bool op_write_assembly(FILE *out, const struct op_listing *listing, GError **error)
{
	const struct annotation *annotation = listing->annotation;
	const struct image *last = NULL;

	for (size_t i = 0; i < annotation->functions->len; i++) {
		const struct annotated *function = annotation->functions->pdata[i];

		if (!is_file_chosen(listing, function->first_line.file))
			continue;
		if (!last)
			write_preamble(out, listing);
		if (function->image != last)
			write_image_title(out, annotation, function);
		last = function->image;
		start_line(out, annotation, NULL);
		fputc('\n', out);
		write_function(out, listing, function);
	}
	return last || fail_without_files(error);
}

static void destroy_marked(void *data)
{
	struct marked_file *file = data;

	g_array_unref(file->marks);
	g_free(file->amounts);
	g_free(file);
}

static void add_mark(const struct op_listing *listing, GHashTable *files, const struct line *line,
		     const struct annotated *begins)
{
	struct marked_file *file;

	if (!line->file || !is_file_chosen(listing, line->file))
		return;
	file = g_hash_table_lookup(files, line->file->path);
	if (!file) {
		file = g_new0(struct marked_file, 1);
		file->marks = g_array_new(false, false, sizeof(struct mark));
		g_hash_table_insert(files, line->file->path, file);
	}
	if (!file->source || !file->source->lines)
		file->source = line->file;
	if (line->amounts)
		add_amounts(listing->annotation, &file->amounts, line->amounts);
	g_array_append_vals(file->marks, &(struct mark){ line->number, line->amounts, begins }, 1);
}

static int compare_marks(const void *left, const void *right)
{
	return ((const struct mark *)left)->number - ((const struct mark *)right)->number;
}

static int compare_files(const void *left, const void *right)
{
	const struct marked_file *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->amounts->weight < b->amounts->weight) - (a->amounts->weight > b->amounts->weight) ?:
		       strcmp(a->source->path, b->source->path);
}

/* Returns the files to show, hottest first.  @files owns them. */
static GPtrArray *mark_files(const struct op_listing *listing, GHashTable *files)
{
	const struct annotation *annotation = listing->annotation;
	GPtrArray *shown = g_ptr_array_new();
	GHashTableIter each;
	void *value;

	for (size_t i = 0; i < annotation->functions->len; i++) {
		const struct annotated *function = annotation->functions->pdata[i];

		add_mark(listing, files, &function->first_line, function);
		for (size_t j = 0; j < function->lines->len; j++)
			add_mark(listing, files, line_at(function, j), NULL);
	}
	for (g_hash_table_iter_init(&each, files); g_hash_table_iter_next(&each, NULL, &value);) {
		struct marked_file *file = value;

		g_array_sort(file->marks, compare_marks);
		if (file->amounts && column_percent(&annotation->account->columns, file->amounts,
						    0) >= listing->threshold)
			g_ptr_array_add(shown, file);
	}
	g_ptr_array_sort(shown, compare_files);
	return shown;
}

/* Consumes the marks of line @number, from index *@next on. */
static void write_source_line(FILE *out, const struct annotation *annotation,
			      const struct marked_file *file, int number, size_t *next)
{
	const struct mark *marks = (const struct mark *)file->marks->data;
	const char *text = source_text(file->source, number);
	g_autofree struct amount *amounts = NULL;
	size_t first = *next;

	for (; *next < file->marks->len && marks[*next].number == number; ++*next)
		if (marks[*next].amounts)
			add_amounts(annotation, &amounts, marks[*next].amounts);
	start_line(out, annotation, amounts);
	if (text)
		write_safely(out, text);
	else
		fprintf(out, "/* line %d */", number);
	for (; first < *next; first++)
		if (marks[first].begins)
			write_total(out, annotation, marks[first].begins);
	fputc('\n', out);
}

/* Lines whose text is missing still show their samples. */
static void write_source(FILE *out, const struct annotation *annotation,
			 const struct marked_file *file)
{
	size_t next = 0;

	for (int number = 1; source_text(file->source, number); number++)
		write_source_line(out, annotation, file, number, &next);
	while (next < file->marks->len)
		write_source_line(out, annotation, file,
				  g_array_index(file->marks, struct mark, next).number, &next);
}

static void write_file_total(FILE *out, const struct annotation *annotation,
			     const struct marked_file *file)
{
	fputs("/* \n" FILE_TOTAL "\"", out);
	write_safely(out, file->source->path);
	fputs("\"\n * \n * ", out);
	write_counts(out, annotation, file->amounts);
	fputs("\n */\n\n\n", out);
}

static bool may_replace(const char *path)
{
	g_autoptr(GBytes) bytes = g_file_test(path, G_FILE_TEST_IS_REGULAR) ?
					  read_file(path, MAX_SOURCE_BYTES, NULL) :
					  NULL;
	struct cursor text = bytes ? cursor_over_bytes(bytes) : cursor_over(NULL, 0);

	return !g_file_test(path, G_FILE_TEST_EXISTS) ||
	       cursor_seek(&text, "\n" FILE_TOTAL, strlen("\n" FILE_TOTAL));
}

/* The comments come last, so that the lines keep their numbers. */
static bool save_source(const char *directory, const struct op_listing *listing,
			const struct marked_file *file, GError **error)
{
	g_autofree char *path = g_build_filename(directory, file->source->path, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	g_autoptr(Output) output = NULL;

	/* DWARF chose the path, which may be that of the source itself. */
	if (!may_replace(path))
		return fail(error,
			    "%s exists, and is not an annotation; choose another --output-dir",
			    path);
	if (g_mkdir_with_parents(parent, 0700))
		return fail_file(error, "create", parent);
	if (!(output = output_create(path, error)))
		return false;
	write_source(output->stream, listing->annotation, file);
	write_file_total(output->stream, listing->annotation, file);
	write_preamble(output->stream, listing);
	return output_publish(output, error);
}

static bool save_sources(const char *directory, const struct op_listing *listing,
			 const GPtrArray *files, GError **error)
{
	bool has_any = false;

	for (size_t i = 0; i < files->len; i++) {
		const struct marked_file *file = files->pdata[i];

		if (file->source->lines && !save_source(directory, listing, file, error))
			return false;
		has_any |= !!file->source->lines;
	}
	return has_any ||
	       fail(error, "no source file was found; name their directory with --search-dirs");
}

bool op_write_sources(FILE *out, const char *directory, const struct op_listing *listing,
		      GError **error)
{
	g_autoptr(GHashTable) all =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy_marked);
	g_autoptr(GPtrArray) files = mark_files(listing, all);

	if (!files->len)
		return fail_without_files(error);
	if (directory)
		return save_sources(directory, listing, files, error);

	write_preamble(out, listing);
	for (size_t i = 0; i < files->len; i++) {
		write_file_total(out, listing->annotation, files->pdata[i]);
		write_source(out, listing->annotation, files->pdata[i]);
	}
	return true;
}
