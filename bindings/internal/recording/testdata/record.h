// Writes each call to the file LOG as one line: the symbol, then every argument.
#include <stdio.h>
#include <wchar.h>

static FILE *log_file;

static void begin(const char *symbol) {
	log_file = fopen(LOG, "a");
	fputs(symbol, log_file);
}

static void end(void) {
	fputc('\n', log_file);
	fclose(log_file);
}

static void bytes(const void *arg, size_t size) {
	fputc(' ', log_file);
	for (size_t i = 0; i < size; i++) fprintf(log_file, "%02x", ((const unsigned char *)arg)[i]);
}

// The text follows the address, for the test cannot know where Go put a string.
static void text(const void *arg, size_t size) {
	bytes(arg, size);
	fprintf(log_file, "=%s", *(const char *const *)arg);
}

static void wide_text(const void *arg, size_t size) {
	bytes(arg, size);
	fprintf(log_file, "=%ls", *(const wchar_t *const *)arg);
}

// A list that starts with NULL is where a result goes.
static void list(const void *arg, size_t size) {
	const char **item = *(const char **const *)arg;
	bytes(arg, size);
	fputc('=', log_file);
	if (!item) return;
	if (!*item) *item = "result";
	else for (; *item; item++) fprintf(log_file, "%s,", *item);
}

#define NOTE(a) _Generic((a), const char *: text, const char **: list, const char *const *: list, default: bytes)(&a, sizeof a)
