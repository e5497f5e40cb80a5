/* Only the thread that forks lives on in the child. So a fork waits until no other thread holds a model's lock, and the
 * child gives up whatever has threads or locks of its own, which it could not even free. */
#include "api/interrupt.h"
#include "api/library.h"

static pthread_mutex_t models_lock = PTHREAD_MUTEX_INITIALIZER;
static tsi_model *models;

static void lock_models(void)
{
    pthread_mutex_lock(&models_lock);
    for (tsi_model *model = models; model; model = model->next)
        pthread_mutex_lock(&model->lock);
}

static void unlock_models(void)
{
    for (tsi_model *model = models; model; model = model->next)
        pthread_mutex_unlock(&model->lock);
    pthread_mutex_unlock(&models_lock);
}

static void enter_child(void)
{
    for (tsi_model *model = models; model; model = model->next) {
        model->idle = NULL;
        model->formulas = NULL;
        model->forks++;
    }
    interrupt_after_fork();
    unlock_models();
}

static void register_handlers(void)
{
    pthread_atfork(lock_models, unlock_models, enter_child);
}

void fork_track(tsi_model *model)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    pthread_mutex_lock(&models_lock);
    model->next = models;
    models = model;
    pthread_mutex_unlock(&models_lock);
}

void fork_untrack(tsi_model *model)
{
    pthread_mutex_lock(&models_lock);
    tsi_model **place = &models;
    while (*place && *place != model)
        place = &(*place)->next;
    if (*place) *place = model->next;
    pthread_mutex_unlock(&models_lock);
}
