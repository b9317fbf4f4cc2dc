/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples of a report's hottest functions, by instruction and by source line. */
#ifndef XENOPROF_ANNOTATE_ANNOTATION_H
#define XENOPROF_ANNOTATE_ANNOTATION_H

#include "annotate/decoder.h"
#include "annotate/sources.h"
#include "account/account.h"

#define MAX_FUNCTION_BYTES (1 << 20)
#define MAX_CPU_COLUMNS 1024

struct annotate_options {
	bool with_code; /* If false, only source lines are shown. */
	bool per_cpu; /* The report must have DETAIL_CPU. */
	enum assembly_syntax syntax;
	struct source_search search;
	const char *search_option; /* The option that gives search.directories, for messages. */
	double threshold; /* In percent. */
	size_t limit; /* The most functions; 0 for no limit. */
};

/* All amounts below are by column: the report's events, and then the first event on each CPU. */
struct hit {
	uint32_t offset; /* In its function. */
	struct amount amounts[];
};

struct line {
	const struct source_file *file; /* NULL if unknown. */
	int number;
	struct amount *amounts; /* NULL without samples. */
};

struct instruction {
	uint32_t offset, size;
	const uint8_t *bytes; /* bytes and text are NULL if no file has the code. */
	const char *text;
	const char *target; /* The name of the address that it refers to, or NULL. */
	/* The chain of inlined calls, if the instruction has samples; or NULL. */
	const char *inlined;
	bool is_jumped_to;
	uint64_t inside; /* Samples whose address was not the instruction's first byte. */
	struct line line; /* With the amounts of this instruction alone. */
};

struct annotated {
	const struct domain *domain; /* NULL in Xen, whose code is the same for all. */
	enum mode mode;
	const struct image *image;
	const struct symbol *symbol;
	const char *name;
	struct amount *amounts;
	GPtrArray *hits; /* By rising offset. */

	const struct symbol_file *code_file, *dwarf_file; /* Each may be NULL. */
	uint64_t address, bias; /* The address in the files, and what the image adds to it. */
	struct line first_line;
	GArray *instructions;
	/* The lines with samples: the function's own file first, and the unknown line last. */
	GArray *lines;
};

struct annotation {
	const struct account *account;
	const struct annotate_options *options;
	size_t nr_columns;
	GArray *cpus;
	GPtrArray *functions; /* The hottest first. */
	size_t omitted;
	uint64_t unresolved; /* Selected samples that are in no function, not counting idle ones. */
	GPtrArray *warnings; /* Including the account's. */

	struct sources *sources;
	GHashTable *codes, *line_tables; /* By file. */
	GStringChunk *strings;
};

/* Fails if there is nothing to show.  @account needs no keys, and must outlive the result. */
struct annotation *annotation_create(const struct account *account,
				     const struct annotate_options *options, GError **error);
void annotation_destroy(struct annotation *annotation);
typedef struct annotation Annotation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_destroy)

/* Steps of annotation_create(). */
void list_function(struct annotation *annotation, struct annotated *function);
bool check_annotation(struct annotation *annotation, GError **error);

/* Allocates *@sum if it is NULL. */
static inline void add_amounts(const struct annotation *annotation, struct amount **sum,
			       const struct amount *amounts)
{
	if (!*sum)
		*sum = g_new0(struct amount, annotation->nr_columns);
	for (size_t i = 0; i < annotation->nr_columns; i++)
		add_amount(&(*sum)[i], amounts[i]);
}

static inline struct instruction *instruction_at(const struct annotated *function, size_t i)
{
	return &g_array_index(function->instructions, struct instruction, i);
}

static inline struct line *line_at(const struct annotated *function, size_t i)
{
	return &g_array_index(function->lines, struct line, i);
}

static inline bool is_same_line(const struct line *a, const struct line *b)
{
	return a->file == b->file && a->number == b->number;
}

static inline uint64_t samples_in(const struct amount *amounts, size_t column)
{
	return amounts ? amounts[column].samples : 0;
}

static inline double function_percent(const struct annotated *function,
				      const struct amount *amounts, size_t column)
{
	double total = function->amounts[column].weight;

	return amounts && total ? 100 * amounts[column].weight / total : 0;
}

static inline bool has_choice_of_syntax(const struct annotation *annotation)
{
	return architecture_by_name(annotation->account->session->info.arch) ==
	       &x86_64_architecture;
}

/* An event's name, or "cpuN". */
char *column_name(const struct annotation *annotation, size_t column);

struct text_style {
	bool colour, with_bytes;
	size_t context; /* Instructions or lines around those with samples; SIZE_MAX for all. */
};

void write_annotation_text(FILE *out, const struct annotation *annotation, struct text_style style);
void write_annotation_json(FILE *out, const struct annotation *annotation);
void write_annotation_csv(FILE *out, const struct annotation *annotation);

#endif
