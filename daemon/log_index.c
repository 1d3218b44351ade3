#include "daemon/log_index.h"

#include "secrets/masker.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define BLOCK_BYTES (256 << 10)
#define FASTEST_PACKING (-1)
#define CACHE_SLOTS 8

/* Whole lines, each with its line feed, one for every number. */
typedef struct {
	int64_t first, last;
	off_t offset;
	size_t packed_bytes, bytes;
} Block;

struct LogIndex {
	int file;
	GArray *blocks;
	int64_t last;
	off_t end;
};

/* A slot's lock is held while its index is made, so two readers of one log make it once. */
typedef struct {
	GMutex lock;
	int64_t build, version;
	LogIndex *index;
} Slot;

struct LogIndexCache {
	Slot slots[CACHE_SLOTS];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

static bool fail_on_file(GError **error)
{
	return fail(error, errno == ENOSPC ? ERROR_NO_SPACE : ERROR_SYSTEM,
	            "cannot keep the log's lines for viewing: %s", g_strerror(errno));
}

static const Block *block_at(const LogIndex *index, guint at)
{
	return &g_array_index(index->blocks, Block, at);
}

static bool add_block(LogIndex *index, ZSTD_CCtx *packer, GString *text, GError **error)
{
	size_t room = ZSTD_compressBound(text->len);
	g_autofree char *packed = g_malloc(room);
	size_t size = ZSTD_compressCCtx(packer, packed, room, text->str, text->len, FASTEST_PACKING);
	errno = ENOSPC; /* a short write sets none */
	if (ZSTD_isError(size) || write(index->file, packed, size) != (ssize_t)size)
		return fail_on_file(error);
	int64_t first = index->blocks->len ? block_at(index, index->blocks->len - 1)->last + 1 : 1;
	g_array_append_vals(index->blocks, &(Block){ first, index->last, index->end, size, text->len },
	                    1);
	index->end += (off_t)size;
	g_string_truncate(text, 0);
	return true;
}

/* A line that comes in parts, as after carriage returns, is joined again while there is room. */
static void add_text(LogIndex *index, GString *text, size_t *line_start, const LogLine *line)
{
	if (line->number > index->last) {
		for (; index->last + 1 < line->number; index->last++)
			g_string_append_c(text, '\n');
		index->last = line->number;
		*line_start = text->len;
	} else if (text->len - *line_start < LOG_MAX_LINE_BYTES) {
		text->str[text->len - 1] = ' ';
	} else {
		return;
	}
	g_string_append_len(text, line->text, (gssize)line->length);
	g_string_append_c(text, '\n');
}

/* An index that is being made. */
typedef struct {
	LogIndex *index;
	ZSTD_CCtx *packer;
	GString *text; /* of the next block */
	size_t line_start;
	GError *error;
} IndexWriter;

static void take_line(const LogLine *line, void *data)
{
	IndexWriter *writer = data;
	if (writer->error)
		return;

	if (writer->text->len >= BLOCK_BYTES && line->number > writer->index->last)
		add_block(writer->index, writer->packer, writer->text, &writer->error);
	add_text(writer->index, writer->text, &writer->line_start, line);
}

static bool read_log(LogIndex *index, LogReader *reader, const LogIndexOptions *options,
                     GError **error)
{
	g_autoptr(ZSTD_CCtx) packer = ZSTD_createCCtx();
	g_autoptr(GString) text = g_string_sized_new(2 * BLOCK_BYTES);
	IndexWriter writer = { .index = index, .packer = packer, .text = text };
	g_autoptr(LogMasker) masker = log_masker_new(take_line, &writer);

	g_autoptr(GError) failure = NULL;
	int64_t bytes = 0;
	for (LogLine line; !writer.error && log_reader_next(reader, &line, &failure);) {
		bytes += line.length;
		if (bytes + line.number - 1 > options->most_bytes)
			return fail(error, ERROR_INPUT, "cannot show this log: its text is past max-log-size");
		if (g_cancellable_is_cancelled(options->cancellable))
			return fail(error, ERROR_CANCELLED, "the service is stopping");
		log_masker_add(&line, masker);
	}
	if (failure)
		return fail(error, ERROR_INPUT, "cannot show this log: %s", failure->message);

	log_masker_flush(masker);
	if (writer.error) {
		g_propagate_error(error, writer.error);
		return false;
	}
	return !text->len || add_block(index, packer, text, error);
}

static LogIndex *log_index_new(const LogIndexOptions *options, GError **error)
{
	g_autoptr(LogIndex) index = g_atomic_rc_box_new0(LogIndex);
	g_autofree char *name = g_build_filename(options->folder, "lines-XXXXXX", NULL);
	index->blocks = g_array_new(false, false, sizeof(Block));
	index->file = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);

	int log = -1;
	if (index->file >= 0 && unlink(name) == 0)
		log = open(options->path, O_RDONLY | O_CLOEXEC);
	if (log < 0) {
		fail_on_file(error);
		return NULL;
	}
	g_autoptr(LogReader) reader = log_reader_open_descriptor(log, options->encoding, error);
	bool done = reader && read_log(index, reader, options, error);
	close(log);
	return done ? g_steal_pointer(&index) : NULL;
}

LogIndexCache *log_index_cache_new(void)
{
	LogIndexCache *cache = g_new0(LogIndexCache, 1);
	for (size_t i = 0; i < CACHE_SLOTS; i++)
		g_mutex_init(&cache->slots[i].lock);
	return cache;
}

void log_index_cache_free(LogIndexCache *cache)
{
	for (size_t i = 0; i < CACHE_SLOTS; i++) {
		g_clear_pointer(&cache->slots[i].index, log_index_unref);
		g_mutex_clear(&cache->slots[i].lock);
	}
	g_free(cache);
}

LogIndex *log_index_get(LogIndexCache *cache, const LogIndexOptions *options, GError **error)
{
	Slot *slot = &cache->slots[options->build % CACHE_SLOTS];
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&slot->lock);
	if (!slot->index || slot->build != options->build || slot->version != options->version) {
		g_clear_pointer(&slot->index, log_index_unref);
		slot->build = options->build;
		slot->version = options->version;
		slot->index = log_index_new(options, error);
	}

	if (!slot->index)
		return NULL;
	return g_atomic_rc_box_acquire(slot->index);
}

static void clear_index(void *data)
{
	LogIndex *index = data;
	if (index->file >= 0)
		close(index->file);
	g_array_unref(index->blocks);
}

void log_index_unref(LogIndex *index)
{
	g_atomic_rc_box_release_full(index, clear_index);
}

int64_t log_index_last(const LogIndex *index)
{
	return index->last;
}

static char *unpack(const LogIndex *index, const Block *block, GError **error)
{
	g_autofree char *packed = g_malloc(block->packed_bytes);
	g_autofree char *text = g_malloc(block->bytes + 1);
	if (pread(index->file, packed, block->packed_bytes, block->offset) < 0 ||
	    ZSTD_decompress(text, block->bytes, packed, block->packed_bytes) != block->bytes) {
		fail(error, ERROR_SYSTEM, "the log's lines cannot be read back");
		return NULL;
	}
	text[block->bytes] = '\0';
	return g_steal_pointer(&text);
}

static void add_line(cJSON *lines, int64_t number, const char *start, const char *end)
{
	bool cut = end - start > LOG_INDEX_MAX_LINE_BYTES;
	if (cut)
		end = g_utf8_prev_char(start + LOG_INDEX_MAX_LINE_BYTES);
	g_autofree char *text = g_strndup(start, end - start);
	cJSON *line = json_append_object(lines);
	json_put_count(line, "number", number);
	cJSON_AddItemToObject(line, "text", json_new_string(text));
	json_put_flag(line, "cut", cut);
}

cJSON *log_index_lines(const LogIndex *index, int64_t first, int64_t last, GError **error)
{
	g_autoptr(cJSON) lines = cJSON_CreateArray();
	for (guint i = 0; i < index->blocks->len && block_at(index, i)->first <= last; i++) {
		const Block *block = block_at(index, i);
		if (block->last < first)
			continue;
		g_autofree char *text = unpack(index, block, error);
		if (!text)
			return NULL;
		const char *start = text;
		for (int64_t number = block->first; number <= MIN(last, block->last); number++) {
			const char *end = strchrnul(start, '\n');
			if (number >= first)
				add_line(lines, number, start, end);
			start = end + (*end == '\n');
		}
	}
	return g_steal_pointer(&lines);
}

typedef struct {
	GRegex *pattern;
	int64_t first, last;
	bool backwards;
} LineSearch;

static int64_t find_in_block(const LineSearch *search, const Block *block, const char *text)
{
	if (!g_regex_match_full(search->pattern, text, (gssize)block->bytes, 0, 0, NULL, NULL))
		return 0;
	int64_t found = 0;
	const char *start = text;
	for (int64_t number = block->first; number <= MIN(search->last, block->last); number++) {
		const char *end = strchrnul(start, '\n');
		if (number >= search->first &&
		    g_regex_match_full(search->pattern, start, end - start, 0, 0, NULL, NULL))
			found = number;
		if (found && !search->backwards)
			break;
		start = end + (*end == '\n');
	}
	return found;
}

int64_t log_index_find(const LogIndex *index, const char *text, int64_t first, int64_t last,
                       bool backwards, GError **error)
{
	g_autofree char *escaped = g_regex_escape_string(text, -1);
	g_autoptr(GRegex) pattern = g_regex_new(escaped, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, error);
	if (!pattern)
		return -1;
	LineSearch search = { pattern, first, last, backwards };
	int64_t found = 0;
	for (guint i = 0, count = index->blocks->len; !found && i < count; i++) {
		const Block *block = block_at(index, backwards ? count - 1 - i : i);
		if (block->last < first || block->first > last)
			continue;
		g_autofree char *lines = unpack(index, block, error);
		found = lines ? find_in_block(&search, block, lines) : -1;
	}
	return found;
}
