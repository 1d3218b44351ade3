#include "daemon/tasks/workers.h"

#include "daemon/metrics.h"
#include "daemon/service.h"

#define LONGEST_RETRY_SECONDS 600
#define FULL_DISK_SECONDS 5
/* A local `ingest` adds tasks without waking anyone. */
#define POLL_SECONDS 1.0

static const char *const outcome_names[] = {
	[OUTCOME_DONE] = "done",       [OUTCOME_PUT_BACK] = "put-back",   [OUTCOME_CRASHED] = "crashed",
	[OUTCOME_RETRIED] = "retried", [OUTCOME_SET_ASIDE] = "set-aside",
};

/* The threads of one lane. It gets another whenever all are busy, up to its limit. They stay, since
 * a child process that is kept for the next task ends with the thread that started it. */
typedef struct {
	Service *service;
	Lane lane;
	GMutex lock;
	GCond woken;
	guint64 wakings;
	GPtrArray *threads;
	int64_t size, busy, most;
} Crew;

struct Workers {
	Service *service;
	Crew crews[LANE_COUNT];
};

static void wake(Lane lane, void *data)
{
	Crew *crew = &((Workers *)data)->crews[lane];
	g_mutex_lock(&crew->lock);
	crew->wakings++;
	g_cond_broadcast(&crew->woken);
	g_mutex_unlock(&crew->lock);
}

/* Returns at once if the crew was woken since the last call, which left `wakings`. */
static void rest(Crew *crew, guint64 *wakings, double seconds)
{
	g_mutex_lock(&crew->lock);
	if (crew->wakings == *wakings)
		g_cond_wait_until(&crew->woken, &crew->lock,
		                  g_get_monotonic_time() + (int64_t)(seconds * G_TIME_SPAN_SECOND));
	*wakings = crew->wakings;
	g_mutex_unlock(&crew->lock);
}

static const TaskKind *find_kind(const char *name)
{
	for (const ServicePart *const *part = service_parts; *part; part++)
		for (const TaskKind *kind = (*part)->tasks; kind && kind->name; kind++)
			if (g_str_equal(kind->name, name))
				return kind;
	return NULL;
}

TaskOutcome task_outcome(const TaskRun *run, int most_tries, const GError *error)
{
	if (!error)
		return OUTCOME_DONE;
	if (g_cancellable_is_cancelled(run->service->stopping) ||
	    g_error_matches(error, BUILDLENS_ERROR, ERROR_NO_SPACE))
		return OUTCOME_PUT_BACK;
	if (run->crashed)
		return OUTCOME_CRASHED;
	if (run->give_up || run->task->tries + 1 >= most_tries)
		return OUTCOME_SET_ASIDE;
	return OUTCOME_RETRIED;
}

static double seconds_to_retry(const TaskRun *run)
{
	if (run->retry_after > 0)
		return run->retry_after;
	return MIN(2 << MIN(run->task->tries, 16), LONGEST_RETRY_SECONDS);
}

/* Writes the task's outcome to the queue, and gives it too. False if that cannot be written. */
static bool record(const TaskRun *run, int most_tries, const GError *error, TaskOutcome *outcome)
{
	*outcome = task_outcome(run, most_tries, error);
	if (*outcome == OUTCOME_DONE && run->finished)
		return true;

	const Task *task = run->task;
	bool stopping = g_cancellable_is_cancelled(run->service->stopping);
	g_autoptr(Db) db = store_write_lazily(run->service->store);
	if (*outcome == OUTCOME_DONE)
		queue_finish(db, task);
	else if (*outcome == OUTCOME_PUT_BACK)
		queue_put_back(db, task, stopping ? 0 : FULL_DISK_SECONDS);
	else if (*outcome == OUTCOME_CRASHED)
		queue_note_crash(db, task->id, error->message);
	else if (*outcome == OUTCOME_RETRIED)
		queue_retry(db, task, seconds_to_retry(run), error->message);
	else
		queue_set_aside(db, task, error->message);
	return db_commit(db, NULL);
}

static void run_task(Service *service, const Task *task)
{
	const TaskKind *kind = find_kind(task->kind);
	TaskRun run = { .service = service, .task = task };
	g_autoptr(GError) error = NULL;
	int64_t started = g_get_monotonic_time();
	if (!(kind && kind->run(&run, &error)) && !error)
		fail(&error, ERROR_SYSTEM, kind ? "it failed" : "this version knows no such task");
	metrics_time(service->metrics, "task_seconds", "kind", kind ? kind->name : "unknown", started);

	/* While the disk is full not even the outcome can be written. */
	TaskOutcome outcome;
	while (!record(&run, kind ? kind->most_tries : 0, error, &outcome))
		if (!service_pause(service, POLL_SECONDS))
			return;

	service_count(service, "tasks_total", "outcome", outcome_names[outcome]);
	if (error && !g_cancellable_is_cancelled(service->stopping))
		service_log("task %" G_GINT64_FORMAT " (%s %s), %s: %s", task->id, task->kind,
		            task->key ? task->key : "", outcome_names[outcome], error->message);
}

static double time_to_next(const Crew *crew)
{
	g_autoptr(Db) db = store_read(crew->service->store);
	return queue_time_to_next(db, crew->lane, POLL_SECONDS);
}

/* False if the queue cannot be written. */
static bool claim(const Crew *crew, Task **task)
{
	g_autoptr(Db) db = store_write_lazily(crew->service->store);
	*task = queue_claim(db, crew->lane);
	return db_commit(db, NULL);
}

static void *work(void *data);

/* Adds to the count of busy threads, and keeps one free to watch the queue. */
static void count_busy(Crew *crew, int change)
{
	g_mutex_lock(&crew->lock);
	crew->busy += change;
	if (crew->busy == crew->size && crew->size < crew->most) {
		g_ptr_array_add(crew->threads, g_thread_new(lane_name(crew->lane), work, crew));
		crew->size++;
	}
	g_mutex_unlock(&crew->lock);
}

static void *work(void *data)
{
	Crew *crew = data;
	guint64 wakings = 0;
	while (!g_cancellable_is_cancelled(crew->service->stopping)) {
		g_autoptr(Task) task = NULL;
		double wait = time_to_next(crew);
		if (wait > 0) {
			rest(crew, &wakings, wait);
		} else if (!claim(crew, &task)) {
			service_pause(crew->service, POLL_SECONDS);
		} else if (task) {
			count_busy(crew, 1);
			run_task(crew->service, task);
			count_busy(crew, -1);
		}
	}
	return NULL;
}

static bool recover(Store *store, GError **error)
{
	g_autoptr(Db) db = store_write(store);
	queue_recover(db);
	return db_commit(db, error);
}

static int64_t most_threads(const Config *config, Lane lane)
{
	if (lane == LANE_ANALYSIS)
		return config->service.workers;
	if (lane == LANE_PROOF)
		return config->service.proof_workers;

	/* One more share for the tasks of projects that have left the configuration. */
	return ((int64_t)config->projects->len + 1) * lane_tasks_per_project(lane);
}

Workers *workers_start(Service *service, GError **error)
{
	if (!recover(service->store, error))
		return NULL;

	Workers *workers = g_new0(Workers, 1);
	workers->service = service;
	for (Lane lane = 0; lane < LANE_COUNT; lane++) {
		workers->crews[lane] = (Crew){ .service = service,
			                           .lane = lane,
			                           .threads = g_ptr_array_new(),
			                           .most = most_threads(service->config, lane) };
		g_mutex_init(&workers->crews[lane].lock);
		g_cond_init(&workers->crews[lane].woken);
	}

	store_on_task(service->store, wake, workers);
	for (Lane lane = 0; lane < LANE_COUNT; lane++)
		count_busy(&workers->crews[lane], 0);
	return workers;
}

/* A thread may start another until it ends. */
static GThread *take_thread(Crew *crew)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crew->lock);
	return crew->threads->len ? g_ptr_array_steal_index(crew->threads, 0) : NULL;
}

void workers_stop(Workers *workers)
{
	for (Lane lane = 0; lane < LANE_COUNT; lane++)
		wake(lane, workers);
	for (Lane lane = 0; lane < LANE_COUNT; lane++)
		for (GThread *thread; (thread = take_thread(&workers->crews[lane]));)
			g_thread_join(thread);

	store_on_task(workers->service->store, NULL, NULL);
	for (Lane lane = 0; lane < LANE_COUNT; lane++) {
		g_ptr_array_unref(workers->crews[lane].threads);
		g_mutex_clear(&workers->crews[lane].lock);
		g_cond_clear(&workers->crews[lane].woken);
	}
	g_free(workers);
}
