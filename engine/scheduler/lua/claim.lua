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
  if totals.sets > 1 or not slot.task or slot.draining or request.outcome == 'suspended' then return nil end
  local set = set_of(slot.task)
  return set and set.wanted > 1 and #slot.suspended == 0 and queue_for(set, slot) and set
end

-- payloads[2] is the last task's result, for its driver.
-- The reply is a pair: JSON with `task` or `retry_after`, and the task's ticket.
function actions.claim()
  local slot = calling_slot()
  local same_set = only_choice(slot)
  if same_set then -- a short cut for the commonest claim
    announce_end(slot.name, slot.task, request.outcome or 'lost', payloads[2], request.details)
    same_set.wanted, totals.waiting = same_set.wanted - 1, totals.waiting - 1
    return start_task(slot, same_set, take_task(same_set, slot), 'task_started')
  end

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
