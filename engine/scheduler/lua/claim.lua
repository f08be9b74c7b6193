-- A slot completes its last task and claims the next, in one step.

local function suspend_task(slot)
  local task = slot.task
  slot.task = nil
  table.insert(slot.suspended, task)
  if set_of(task) then
    count_tasks(set_of(task), -1, 1)
    record(task.app, task_event('task_suspended', slot.name, task))
  else
    ring(slot.name, ORDERS) -- it was cancelled meanwhile
  end
end

local function resumed_task(slot, set)
  for index, task in ipairs(slot.suspended) do
    if set_of(task) == set then return table.remove(slot.suspended, index) end
  end
end

local function start_task(slot, set, task, event)
  task.since = now
  slot.task, slot.mode = task, 'busy'
  index_slot(slot)
  record(task.app, task_event(event, slot.name, task))
  return {cjson.encode({task = task}), redis.call('GET', ticket_key(set))}
end

-- The task set of the slot's last task, if there is no other to choose and no count of running tasks need change.
local function only_choice(slot)
  local has_ended = slot.task and request.outcome and request.outcome ~= 'suspended'
  if totals.sets > 1 or not has_ended or slot.draining then return nil end
  local set = set_of(slot.task)
  return set and set.wanted > 1 and #slot.suspended == 0 and queue_for(set, slot) and set
end

-- A short cut for the commonest claim. The slot stays busy, and has the ticket already.
local function go_on_with(slot, set)
  local ended, task = slot.task, take_task(set, slot)
  set.wanted, totals.waiting = set.wanted - 1, totals.waiting - 1
  task.since, slot.task = now, task
  local started = task_event('task_started', slot.name, task)
  announce_end(slot.name, ended, request.outcome, payloads[2], request.details, started)
  return {cjson.encode({task = task}), ''}
end

-- payloads[2] is the last task's result, for its driver.
-- The reply is a pair: JSON with `task` or `retry_after`, and the task's ticket, unless that is the last task's.
function actions.claim()
  local slot = calling_slot()
  local same_set = only_choice(slot)
  if same_set then return go_on_with(slot, same_set) end

  -- A slot that lost its lease holds no task here, so its late result goes nowhere.
  if slot.task and request.outcome == 'suspended' then
    suspend_task(slot)
  elseif slot.task then
    end_task(slot, slot.task, request.outcome or 'lost', payloads[2], request.details)
  end

  local set, retry_at = choose(slot)
  if not set then
    slot.mode = request.leaving and 'idle' or 'lingering'
    index_slot(slot)
    return {cjson.encode({retry_after = retry_at and retry_at - now}), ''}
  end

  local resumed = resumed_task(slot, set)
  local task = resumed or take_task(set, slot)
  count_tasks(set, 1, resumed and -1 or 0)
  redis.call('SADD', slots_serving(set.app), slot.name)
  slot.review_at = now + request.time_slice
  return start_task(slot, set, task, resumed and 'task_resumed' or 'task_started')
end
