//go:build linux || windows

// Reads the declarations in PTX text. Of a body it checks only that the braces balance, and notes the names.
#include <ctype.h>

#include "image.h"
#include "image_shared.h"

typedef struct {
	const char *token; // empty at the end of the text
	size_t length;
	int line;
	fk_image *image;
	fk_log *log;
	fk_ptx_symbols symbols;
} reader;

typedef struct {
	const char *name;
	size_t name_length, element, size, align;
	bool floating, managed;
} declaration;

static bool in_word(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%'; }

static const char *skip_blanks(reader *r, const char *at) {
	for (bool in_comment = false; *at; at++) {
		if (!in_comment && at[0] == '/' && at[1] == '/') {
			at += strcspn(at, "\n") - 1;
		} else if (in_comment ? at[0] == '*' && at[1] == '/' : at[0] == '/' && at[1] == '*') {
			in_comment = !in_comment;
			at++;
		} else if (*at == '\n') {
			r->line++;
		} else if (!in_comment && !isspace((unsigned char)*at)) {
			break;
		}
	}
	return at;
}

static bool starts_number(const char *at) { return isdigit((unsigned char)at[at[0] == '-']); }

static void next(reader *r) {
	const char *start = skip_blanks(r, r->token + r->length), *end = *start ? start + 1 : start;
	if (*start == '"') {
		end += strcspn(end, "\"\n");
		end += *end == '"';
	} else if (starts_number(start)) {
		while (in_word(*end) || *end == '.') end++;
	} else if (*start == '.' || in_word(*start)) {
		while (in_word(*end)) end++;
	}
	r->token = start;
	r->length = (size_t)(end - start);
}

static bool is(const reader *r, const char *word) { return strlen(word) == r->length && memcmp(r->token, word, r->length) == 0; }

static bool take(reader *r, const char *word) {
	if (!is(r, word)) return false;
	next(r);
	return true;
}

static fk_result unexpected(reader *r) {
	if (!r->length) return fk_reject(r->log, FK_ERROR_INVALID_PTX, "line %d: the PTX ends too soon", r->line);
	return fk_reject(r->log, FK_ERROR_INVALID_PTX, "line %d: syntax error near '%.*s'", r->line, (int)r->length, r->token);
}

static fk_result expect(reader *r, const char *word) { return take(r, word) ? 0 : unexpected(r); }

static fk_result number(reader *r, size_t *value) {
	*value = (size_t)strtoull(r->token, NULL, 0);
	if (!isdigit((unsigned char)*r->token)) return unexpected(r);
	next(r);
	return 0;
}

// A type is a letter and a width in bits, as in .u64, or a pair, as in .f16x2.
static size_t type_size(const reader *r) {
	if (r->length < 3 || !strchr("busf", r->token[1]) || !isdigit((unsigned char)r->token[2])) return 0;
	char *end;
	size_t bytes = strtoul(r->token + 2, &end, 10) / 8;
	return *end == 'x' ? 2 * bytes : bytes;
}

// It reads from after the state space to the end of the array bounds. An open bound gives size 0.
static fk_result declare(reader *r, declaration *d) {
	*d = (declaration){0};
	size_t lanes = 1, ignored;
	for (bool pointer = false; *r->token == '.' || is(r, "(") || is(r, ")");) {
		if (take(r, ".align")) {
			FK_TRY(number(r, pointer ? &ignored : &d->align)); // after .ptr it describes the target
			continue;
		}
		if (type_size(r)) {
			d->element = type_size(r);
			d->floating = r->token[1] == 'f';
		}
		if (is(r, ".v2") || is(r, ".v4")) lanes = (size_t)(r->token[2] - '0');
		pointer |= is(r, ".ptr");
		d->managed |= is(r, ".managed");
		next(r);
	}
	if (!in_word(*r->token)) return unexpected(r);
	d->name = r->token;
	d->name_length = r->length;
	d->size = d->element * lanes;
	if (!d->align) d->align = d->size ? d->size : 1;
	for (next(r); take(r, "[");) {
		size_t count = 0;
		if (!is(r, "]")) FK_TRY(number(r, &count));
		FK_TRY(expect(r, "]"));
		d->size *= count;
	}
	return 0;
}

static size_t align_up(size_t offset, size_t align) { return (offset + align - 1) / align * align; }

// PTX declares a name before its use, so one pass finds them all.
static void note_use(reader *r, fk_ptx_symbol *user) {
	if (!user || !in_word(*r->token) || *r->token == '%' || starts_number(r->token)) return;
	fk_ptx_symbol *used = fk_ptx_find(&r->symbols, r->token, r->length);
	if (used) FK_APPEND(user->uses, used);
}

// It reads a block in braces. Its shared variables and the names that it uses go to its owner, if it has one.
static fk_result block(reader *r, fk_ptx_symbol *owner) {
	FK_TRY(expect(r, "{"));
	for (bool at_statement = true; !take(r, "}");) {
		if (!r->length) return unexpected(r);
		if (is(r, "{")) {
			FK_TRY(block(r, owner));
			at_statement = true;
		} else if (at_statement && take(r, ".shared")) {
			declaration d;
			FK_TRY(declare(r, &d));
			if (owner) fk_ptx_add_shared(owner, d.size, d.align);
		} else if (take(r, ".loc")) { // it ends with its line, not with a semicolon
			for (int line = r->line; r->length && r->line == line;) next(r);
		} else {
			if (!at_statement) note_use(r, owner);
			at_statement = is(r, ";") || is(r, ":");
			next(r);
		}
	}
	return 0;
}

static fk_result finish_statement(reader *r, fk_ptx_symbol *owner) {
	while (r->length && !is(r, ";") && !is(r, "{")) next(r);
	return is(r, "{") ? block(r, owner) : expect(r, ";");
}

static fk_result device_function(reader *r) {
	// An attribute and the results come before the name, in brackets.
	for (int depth = 0; r->length && (depth > 0 || !in_word(*r->token)); next(r)) depth += is(r, "(") - is(r, ")");
	return finish_statement(r, fk_ptx_declare(&r->symbols, r->token, r->length));
}

static fk_result shared_variable(reader *r) {
	declaration d;
	FK_TRY(declare(r, &d));
	fk_ptx_add_shared(fk_ptx_declare(&r->symbols, d.name, d.name_length), d.size, d.align);
	return finish_statement(r, NULL);
}

static fk_result dimensions(reader *r, unsigned dims[3]) {
	dims[0] = dims[1] = dims[2] = 1;
	for (int i = 0; i == 0 || (i < 3 && take(r, ",")); i++) {
		size_t value;
		FK_TRY(number(r, &value));
		dims[i] = (unsigned)value;
	}
	return 0;
}

static fk_result parameters(reader *r, fk_entry_point *entry) {
	if (!take(r, "(") || take(r, ")")) return 0;
	do {
		declaration d;
		FK_TRY(expect(r, ".param"));
		FK_TRY(declare(r, &d));
		size_t offset = align_up(entry->param_bytes, d.align);
		if (!d.size || d.size > 32764 || offset + d.size > 32764) {
			return fk_reject(r->log, FK_ERROR_INVALID_PTX, "line %d: a parameter of %s has a bad size", r->line, entry->name);
		}
		FK_APPEND(entry->params, (fk_param){(uint32_t)offset, (uint32_t)d.size});
		entry->param_bytes = (uint32_t)(offset + d.size);
	} while (take(r, ","));
	return expect(r, ")");
}

static fk_result entry_point(reader *r) {
	if (!in_word(*r->token)) return unexpected(r);
	FK_APPEND(r->image->entries, (fk_entry_point){.name = fk_text(r->token, r->length), .registers = 32});
	fk_entry_point *entry = &r->image->entries.at[r->image->entries.count - 1];
	next(r);
	FK_TRY(parameters(r, entry));
	if (take(r, ";")) { // only a forward declaration
		free(entry->name);
		free(entry->params.at);
		r->image->entries.count--;
		return 0;
	}
	while (r->length && !is(r, "{")) {
		unsigned dims[3];
		if (take(r, ".maxntid") || take(r, ".reqntid")) {
			FK_TRY(dimensions(r, dims));
			entry->max_threads = (int)(dims[0] * dims[1] * dims[2]);
		} else if (take(r, ".reqnctapercluster")) {
			FK_TRY(dimensions(r, entry->cluster));
		} else {
			entry->needs_cluster |= is(r, ".explicitcluster");
			next(r);
		}
	}
	return block(r, fk_ptx_declare(&r->symbols, NULL, 0));
}

// The bits of a literal. An address, which only a real loader could fill in, is 0.
static uint64_t literal(const reader *r, const declaration *d) {
	const char *text = r->token;
	if (!starts_number(text)) return 0;
	if (text[0] == '0' && text[1] && strchr("fFdD", text[1])) return strtoull(text + 2, NULL, 16);
	if (!d->floating) return strtoull(text, NULL, 0);
	union { double wide; float narrow; uint64_t bits; } value = {.wide = strtod(text, NULL)};
	if (d->element == sizeof(float)) value.narrow = (float)value.wide;
	return value.bits;
}

static void initializer(reader *r, const declaration *d, fk_variable *variable) {
	fk_ptx_symbol *symbol = fk_ptx_declare(&r->symbols, d->name, d->name_length);
	for (bool at_value = true; r->length && !is(r, ";"); next(r)) {
		note_use(r, symbol); // as a table of virtual functions does
		if (is(r, ",")) {
			at_value = true;
		} else if (at_value && !is(r, "{") && !is(r, "}")) {
			uint64_t bits = literal(r, d);
			for (size_t i = 0; i < d->element; i++, bits >>= 8) FK_APPEND(variable->initial, (unsigned char)bits);
			at_value = false;
		}
	}
}

static fk_result variable(reader *r, bool constant) {
	declaration d;
	FK_TRY(declare(r, &d));
	fk_variable v = {.size = d.size, .managed = d.managed, .constant = constant};
	if (take(r, "=")) initializer(r, &d, &v);
	if (v.initial.count > v.size) v.size = v.initial.count;
	if (v.size) {
		v.name = fk_text(d.name, d.name_length);
		FK_APPEND(r->image->variables, v);
	}
	return expect(r, ";");
}

// The newest PTX that the driver reads, as 10 * major + minor. Release 12.6 brought no new one.
static int newest_version(void) {
	int major = fk_config.version / 1000, minor = fk_config.version % 1000 / 10;
	return 10 * (major - 4) + minor - (major == 12 && minor >= 6);
}

static fk_result header(reader *r) {
	FK_TRY(expect(r, ".version"));
	char *end;
	long version = 10 * strtol(r->token, &end, 10);
	if (*end != '.') return unexpected(r);
	version += strtol(end + 1, NULL, 10);
	if (version > newest_version()) {
		return fk_reject(r->log, FK_ERROR_UNSUPPORTED_PTX_VERSION, "PTX version %.*s is newer than this driver's %d.%d",
			(int)r->length, r->token, newest_version() / 10, newest_version() % 10);
	}
	next(r);
	FK_TRY(expect(r, ".target"));
	do {
		if (strncmp(r->token, "sm_", 3) == 0) {
			r->image->arch = (int)strtol(r->token + 3, &end, 10);
			r->image->exact = *end == 'a';
		}
		next(r);
	} while (take(r, ","));
	return r->image->arch ? 0 : fk_reject(r->log, FK_ERROR_INVALID_PTX, "the PTX names no target architecture");
}

static fk_result directive(reader *r) {
	if (take(r, ".visible") || take(r, ".weak") || take(r, ".common")) return 0;
	if (take(r, ".entry")) return entry_point(r);
	if (take(r, ".global")) return variable(r, false);
	if (take(r, ".const")) return variable(r, true);
	if (take(r, ".shared")) return shared_variable(r);
	if (take(r, ".func")) return device_function(r);
	if (is(r, ".address_size") || is(r, ".file")) {
		for (int line = r->line; r->length && r->line == line;) next(r);
		return 0;
	}
	static const char *const skipped[] = {".extern", ".section", ".pragma", ".alias"};
	for (size_t i = 0; i < FK_COUNT(skipped); i++) {
		if (is(r, skipped[i])) return finish_statement(r, NULL);
	}
	return unexpected(r);
}

static fk_result whole_text(reader *r) {
	next(r);
	FK_TRY(header(r));
	while (r->length) FK_TRY(directive(r));
	// Only now, since a function's body may follow its callers. The symbols without a name are the kernels, in order.
	fk_entry_point *entry = r->image->entries.at;
	for (size_t i = 0; i < r->symbols.count; i++) {
		if (r->symbols.at[i]->name) continue;
		entry->shared = (int)fk_ptx_shared_of(r->symbols.at[i]);
		entry++;
	}
	return 0;
}

fk_result fk_read_ptx(fk_image *image, const char *text, fk_log *log) {
	reader r = {.token = text, .line = 1, .image = image, .log = log};
	image->ptx = true;
	fk_result result = whole_text(&r);
	fk_ptx_forget(&r.symbols);
	return result;
}
