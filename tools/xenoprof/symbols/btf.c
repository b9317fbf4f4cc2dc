// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/btf.h"

#include <linux/btf.h>

#define MAX_TYPES (1 << 21)
#define MAX_CHAIN 32
#define MAX_MEMBERS_SEEN 8192
#define MAX_NESTING 8

struct btf {
	struct cursor types, strings;
	GArray *offsets; /* Of each type in types, by id - 1. */
	GArray *named; /* The ids of the structures and enumerations that have names. */
};

struct type {
	uint32_t name, kind, count, size_or_type;
	bool has_bitfields;
	struct cursor rest;
};

static struct type read_type(struct cursor *c)
{
	struct type type = { .name = cursor_uint(c, 4) };
	uint32_t info = cursor_uint(c, 4);

	type.kind = BTF_INFO_KIND(info);
	type.count = BTF_INFO_VLEN(info);
	type.has_bitfields = BTF_INFO_KFLAG(info);
	type.size_or_type = cursor_uint(c, 4);
	type.rest = *c;
	return type;
}

/* The bytes that follow a type, or -1 for a kind that is newer than this code. */
static int64_t trailer_size(const struct type *type)
{
	switch (type->kind) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case BTF_KIND_DECL_TAG:
		return 4;
	case BTF_KIND_ARRAY:
		return 12;
	case BTF_KIND_ENUM:
	case BTF_KIND_FUNC_PROTO:
		return 8 * type->count;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_DATASEC:
	case BTF_KIND_ENUM64:
		return 12 * type->count;
	default:
		return type->kind <= BTF_KIND_ENUM64 ? 0 : -1;
	}
}

static struct cursor read_section(struct cursor body, struct cursor *header)
{
	body = cursor_at(body, cursor_uint(header, 4));
	return cursor_take(&body, cursor_uint(header, 4));
}

struct btf *btf_open(struct cursor bytes)
{
	struct cursor header = cursor_at(bytes, 4);
	struct cursor body = cursor_at(bytes, cursor_uint(&header, 4));
	struct btf btf;

	btf.types = read_section(body, &header);
	btf.strings = read_section(body, &header);
	if (cursor_uint_at(bytes, 0, 2) != BTF_MAGIC || btf.types.failed || btf.strings.failed)
		return NULL;

	/* If a type cannot be read, the types before it are still usable. */
	btf.offsets = g_array_new(false, false, sizeof(uint32_t));
	btf.named = g_array_new(false, false, sizeof(uint32_t));
	for (struct cursor c = btf.types; cursor_left(&c) && btf.offsets->len < MAX_TYPES;) {
		uint32_t offset = c.next - btf.types.next;
		struct type type = read_type(&c);

		if (!cursor_bytes(&c, trailer_size(&type)))
			break;
		g_array_append_val(btf.offsets, offset);
		if (type.name && (type.kind == BTF_KIND_STRUCT || type.kind == BTF_KIND_ENUM))
			g_array_append_val(btf.named, btf.offsets->len);
	}
	return g_memdup2(&btf, sizeof(btf));
}

void btf_close(struct btf *btf)
{
	g_array_unref(btf->named);
	g_array_unref(btf->offsets);
	g_free(btf);
}

static struct type type_by_id(const struct btf *btf, uint32_t id)
{
	struct cursor c;

	if (!id || id > btf->offsets->len)
		return (struct type){ .kind = BTF_KIND_UNKN };
	c = cursor_at(btf->types, g_array_index(btf->offsets, uint32_t, id - 1));
	return read_type(&c);
}

static bool has_name(const struct btf *btf, uint32_t offset, const char *name)
{
	return cursor_starts_with(cursor_at(btf->strings, offset), name, strlen(name) + 1);
}

/* Looks through qualifiers, typedefs and arrays. */
static struct type resolve(const struct btf *btf, uint32_t id)
{
	for (int steps = 0; steps < MAX_CHAIN; steps++) {
		struct type type = type_by_id(btf, id);

		switch (type.kind) {
		case BTF_KIND_TYPEDEF:
		case BTF_KIND_VOLATILE:
		case BTF_KIND_CONST:
		case BTF_KIND_RESTRICT:
		case BTF_KIND_TYPE_TAG:
			id = type.size_or_type;
			break;
		case BTF_KIND_ARRAY:
			id = cursor_uint(&type.rest, 4);
			break;
		default:
			return type;
		}
	}
	return (struct type){ .kind = BTF_KIND_UNKN };
}

static struct type find_type(const struct btf *btf, unsigned int kind, const char *name)
{
	for (size_t i = 0; i < btf->named->len; i++) {
		struct type type = type_by_id(btf, g_array_index(btf->named, uint32_t, i));

		if (type.kind == kind && has_name(btf, type.name, name))
			return type;
	}
	return (struct type){ .kind = BTF_KIND_UNKN };
}

struct member {
	struct type type;
	uint64_t bit_offset;
	uint32_t bits; /* Of a bit field; else 0. */
};

static bool enter_member(const struct btf *btf, struct member *outer, const char *name, int nesting,
			 size_t *seen)
{
	struct type type = outer->type;

	if ((type.kind != BTF_KIND_STRUCT && type.kind != BTF_KIND_UNION) || nesting > MAX_NESTING)
		return false;
	for (uint32_t i = 0; i < type.count && ++*seen < MAX_MEMBERS_SEEN; i++) {
		uint32_t member_name = cursor_uint(&type.rest, 4), id = cursor_uint(&type.rest, 4);
		uint32_t place = cursor_uint(&type.rest, 4);
		struct member member = {
			resolve(btf, id),
			outer->bit_offset +
				(type.has_bitfields ? BTF_MEMBER_BIT_OFFSET(place) : place),
			type.has_bitfields ? BTF_MEMBER_BITFIELD_SIZE(place) : 0,
		};

		if (member_name ? has_name(btf, member_name, name) :
				  enter_member(btf, &member, name, nesting + 1, seen)) {
			*outer = member;
			return true;
		}
	}
	return false;
}

bool btf_find_member(const struct btf *btf, const char *path, struct btf_member_info *info_ret)
{
	g_auto(GStrv) names = g_strsplit(path, ".", -1);
	struct member member = { .type = find_type(btf, BTF_KIND_STRUCT, names[0]) };
	size_t seen = 0;

	for (char **name = names + 1; *name; name++)
		if (!enter_member(btf, &member, *name, 0, &seen))
			return false;
	if (member.type.kind == BTF_KIND_UNKN)
		return false;

	*info_ret = (struct btf_member_info){
		member.bit_offset / 8,
		member.type.kind == BTF_KIND_PTR ? 8 : member.type.size_or_type,
		member.bits == 1,
		member.bit_offset % 8,
	};
	return true;
}

bool btf_find_constant(const struct btf *btf, const char *enum_name, const char *name,
		       uint32_t *value_ret)
{
	struct type type = find_type(btf, BTF_KIND_ENUM, enum_name);

	for (uint32_t i = 0; i < type.count; i++) {
		uint32_t constant_name = cursor_uint(&type.rest, 4);

		*value_ret = cursor_uint(&type.rest, 4);
		if (has_name(btf, constant_name, name))
			return true;
	}
	return false;
}
