-- What the board tells others: history, drivers and slots.

local EVENT_LIMIT, EVENT_VERSION = 500000, 1 -- as in engine/core/events
local WORK, ORDERS = 'work', 'orders' -- what a slot's bell may say

local function ring(slot_name, reason) redis.call('PUBLISH', 'board:bell:' .. slot_name, reason) end

local function record_json(events)
  redis.call('XADD', 'events', 'MAXLEN', '~', EVENT_LIMIT, '*', 'json', events)
end

-- engine/core/events/cluster.py declares the events.
local function record(app_id, ...)
  if app_id and apps.get(app_id).unrecorded then return end
  local events = {...}
  for _, event in ipairs(events) do event.time = now end
  record_json(cjson.encode({version = EVENT_VERSION, application = app_id or cjson.null, events = events}))
end

local function task_event(kind, slot_name, task)
  return {
    type = kind, slot = slot_name, stage = task.stage, stage_attempt = task.stage_attempt, pool = task.pool,
    partition = task.partition, attempt = task.attempt, locality = task.locality,
    queued = task.queued, started = task.started,
  }
end

-- Tell history and the driver how an attempt ended. Any `next_event` is recorded with that, which saves an entry.
local function announce_end(slot_name, task, outcome, payload, details, next_event)
  if not apps.get(task.app) then return end
  local event = task_event('task_ended', slot_name, task)
  event.outcome, event.details = outcome, details
  record(task.app, event, next_event)
  local message = cjson.encode({'AttemptEnded', { -- engine/core/messages/inbox.py declares it
    outcome = outcome, task_set = task.number, partition = task.partition, attempt = task.attempt,
    seconds = now - task.started, slot = slot_name,
  }})
  -- pcall, because the application owns this key and may have spoilt it.
  redis.pcall('RPUSH', 'app:' .. task.app .. ':inbox', message .. '\n' .. payload)
end
