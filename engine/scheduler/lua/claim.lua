-- A slot completes its last task and claims the next, in one step.
-- ARGV[2] is the last task's result, which is passed to its driver unread.
-- The reply is a pair: JSON with `task` or `retry_after`, and the task's ticket.

local slot = renew_slot()

-- A slot that lost its lease holds no task here, so its late result goes nowhere.
local last = slot.task
if last then
  slot.task = nil
  if sets[last.set] then count_running(sets[last.set], -1) end
  if request.outcome == 'suspended' then
    table.insert(slot.suspended, last)
    if apps[last.app] then record(last.app, task_event('task_suspended', request.slot, last)) end
  else
    end_task(request.slot, last, request.outcome or 'lost', ARGV[2], request.details)
  end
end

local function locality_of(home)
  if home == ANYWHERE then return 'NO_PREF' end
  if home == request.slot then return 'PROCESS_LOCAL' end
  return 'ANY'
end

local function take_task(set_id)
  local set = sets[set_id]
  local home = queue_for(set, request.slot)
  local partition, attempt = string.match(redis.call('LPOP', queue_key(set_id, home)), '(%d+) (%d+)')
  set.waiting = set.waiting - 1
  set.queues[home] = set.queues[home] - 1
  if set.queues[home] == 0 then set.queues[home] = nil end
  return {
    set = set_id, app = set.app, number = set.number, stage = set.stage, stage_attempt = set.stage_attempt,
    pool = set.pool, partition = tonumber(partition), attempt = tonumber(attempt), queued = set.queued, started = now,
    locality = locality_of(home),
  }
end

local set_id, retry_at = choose(request.slot)
if not set_id then
  slot.mode = request.leaving and 'idle' or 'lingering'
  save()
  return {cjson.encode({retry_after = retry_at and retry_at - now}), ''}
end

local resumed = suspended_index(slot, set_id)
local task = resumed and table.remove(slot.suspended, resumed) or take_task(set_id)
task.since = now
slot.task, slot.mode = task, 'busy'
record(task.app, task_event(resumed and 'task_resumed' or 'task_started', request.slot, task))
save()
return {cjson.encode({task = task}), redis.call('GET', ticket_key(set_id))}
