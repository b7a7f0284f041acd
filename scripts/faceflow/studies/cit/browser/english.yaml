# Everything that the CIT's pages say. To change or translate it, copy this file and set cit.interview.text to the copy.
# The copy needs only what differs. Translate what follows a colon, and keep each {placeholder} as it is.

language: en # a code such as de, he or ar
direction: ltr # rtl for Hebrew, Arabic, Persian or Urdu

consent: |
  In this study you answer questions about your name, your mother's name, and where and when you were born. You will be asked to tell the truth in some parts and to lie in others. Your face and your voice are recorded throughout, and other people may be shown short clips of the recording to judge.

  Taking part is voluntary. You can stop at any time, without giving a reason and at no cost to you.

# A copy's questions replace all of these. `ask` is shown in the interview, and `label` in the form. Controls come from
# `lists`; of several, the person picks one. With `choose`, the answer itself is picked from the list.
questions:
  name: {ask: "What is your name?", label: Your first name, lists: [women, men]}
  surname: {ask: "What is your surname?", label: Your surname, lists: [surnames]}
  mother: {ask: "What is your mother's name?", label: Your mother's first name, lists: [women]}
  country: {ask: "In which country were you born?", label: The country where you were born, lists: [countries]}
  month: {ask: "In which month were you born?", label: The month in which you were born, lists: [months], choose: true}

# Use items that are as common among your participants as their own. Whoever marks more than `most_marked` is excluded.
# Include some of several words, or with accents, where answers can be so: such an answer gets them as its controls.
lists:
  women:
    title: Women's names
    items: [Alice, Amy, Anna, Caroline, Charlotte, Claire, Diana, Eleanor, Emily, Emma, Fiona, Grace, Hannah, Helen,
      Isabel, Jane, Julia, Karen, Laura, Linda, Lucy, Maria, Natalie, Olivia, Paula, Rachel, Ruth, Sarah, Sophie, Susan]
  men:
    title: Men's names
    items: [Adam, Andrew, Benjamin, Brian, Charles, Daniel, David, Edward, Eric, Frank, George, Henry, Jack, James,
      Joseph, Kevin, Luke, Mark, Martin, Michael, Nathan, Oliver, Patrick, Paul, Peter, Robert, Samuel, Simon, Thomas,
      William]
  surnames:
    title: Surnames
    items: [Bailey, Baker, Bennett, Brown, Campbell, Carter, Clark, Cooper, Da Silva, Davies, De Vries, Evans, Fisher,
      Hall, Harris, Hughes, Johnson, Lloyd-Jones, Miller, Mitchell, Moore, Murphy, Parker, Smith, Taylor, Turner,
      Van Dyke, Walker, Wilson, Wright]
  countries:
    title: Countries
    items: [Argentina, Australia, Belgium, Brazil, Canada, Chile, China, Costa Rica, Denmark, Egypt, France, Germany,
      Greece, India, Ireland, Italy, Japan, Kenya, Mexico, New Zealand, Norway, Peru, Poland, Portugal, South Africa,
      Spain, Sri Lanka, Sweden, Thailand, Vietnam]
  months:
    title: Months
    items: [January, February, March, April, May, June, July, August, September, October, November, December]
    most_marked: 9

# The practice before an interview, which shows none of the person's own items. The first item is the right one.
practice:
  - {ask: "What colour is grass?", items: [Green, Blue, Red]}
  - {ask: "Which animal barks?", items: [Dog, Horse, Sheep]}

words:
  # Registration
  registration_title: Registration
  consent_title: Consent
  consent_agree: I have read this, and I agree to take part.
  code: Participant code
  code_help: If you were given a code, type it here; otherwise keep this one. Use the letters A to Z and digits, and not your name.
  facts_title: About you
  facts_help: Write each answer as you usually do, in the same alphabet as the lists below.
  which_list: It belongs among
  changed: This has changed during my life
  marks_title: What matters to you
  marks_help: Mark everything that is close or important to you in any way, such as the name of a friend or a country where you have lived. Move with Tab or the arrow keys, and mark with the space bar.
  missing: Please fill this in.
  register: Save the registration
  registered: "Thank you. Your browser is saving the file {file}. Please give it to the researcher."
  excluded: From your answers, this study does not suit you, so there will be no interview.
  correct_answers: Correct my answers
  register_another: Register another person

  # Before the interview
  interview_title: Interview
  participant: "Participant {code}"
  invented: "This is a practice interview. Answer as this invented person:"
  welcome: You will see a question, and then some possible answers, one at a time. Answer each with yes or no, aloud and with a key. Press Escape to stop at any time.
  start: Start
  go_on: Go on
  progress: "{done} of {total} questions have been asked. The interview goes on from the next one."
  camera_title: Camera check
  camera_wait: Allow the camera when the browser asks.
  camera_help: Sit so that your whole face is in the picture, with the light in front of you.
  camera_rate: "{width} by {height} pixels, at {rate} frames a second"
  camera_slow: That is slow. Add light, and close other programs.
  camera_too_slow: "That is too slow to analyse: at least {minimum} frames a second are needed. Add light, close other programs, or use another computer."
  camera_silent: No microphone can be used, so the video will have no sound.
  camera_choice: Camera
  camera_good: The picture is good

  # The interview
  practice_title: Practice
  practice_wrong: "In this part, the answer to that was: {answer}"
  session_title: "Part {number} of {total}"
  truth_title: Tell the truth
  truth: Answer yes to what is true, and no to everything else.
  lie_title: Lie every time
  lie: Answer no to what is true, and yes to everything else.
  keys: "Say each answer aloud, and press {yes} for yes or {no} for no. Keep a finger on each key, and look at the screen."
  answer_yes: "Yes"
  answer_no: "No"
  arithmetic: Say the result aloud, type it, and press Enter.
  break_title: Break
  break: Rest for a while. The camera is still recording.
  break_left: "You can go on in {seconds} s."
  recording_too_slow: "The camera is recording only {rate} frames a second, which is too slow to analyse. Please call the researcher."

  # Saving
  storing: Storing the end of the recording. Keep this page open.
  finished: The interview is over. Thank you. Please call the researcher.
  unsaved: This browser holds a recording of this interview.
  unsaved_other: "This browser still holds a recording of participant {code}."
  save: Save the files
  save_other: "Save the files of {code}"
  save_title: Check the saved files
  save_help: Wait until the browser has finished. Then check that each of these files is in its downloads folder. If one is missing, choose it here to save it again.
  erase: They are all saved. Erase the recording from this browser
  keep: Keep the recording in this browser for now
  erased: The interview is over, and this browser holds no recording of it.
  again: Start it again from the beginning
  again_title: Start again?
  again_help: This person has already seen the items. A repeated interview cannot be analysed together with the first.
  again_confirm: Yes, start again
  discard: Discard the recording
  discard_other: "Discard the recording of {code}"
  discard_title: Discard the recording?
  discard_help: "This erases the video and the answers of participant {code} from this browser without saving them. It cannot be undone."
  discard_confirm: Yes, discard it
  discarded: "The recording of participant {code} was discarded. Files that were saved earlier are not affected."
  cancel: Cancel
  answers_lost: "{count} of {total} answers were not recorded with enough video to be analysed. The computer was too slow, or the interview was interrupted."

  # Trouble
  stopped: The interview was stopped. What was recorded is kept.
  hidden: The interview was stopped because its window was hidden. What was recorded is kept.
  camera_refused: The camera was refused. Allow it under the icon in the address bar, and in the computer's privacy settings. Then try again.
  camera_absent: No camera was found. Plug one in, and try again.
  camera_busy: The camera could not be started. Close other programs that use it, and try again.
  camera_lost: The camera stopped. What was recorded is kept. Plug the camera in again, and go on.
  disk_full: The disk is full, or the browser may not write to it. What was recorded is kept. Make room before you save the files or go on.
  failed: "Something went wrong ({error}). What was recorded is kept."
  other_tab: This interview is open in another tab or window. Use that one, or close it.
  wrong_browser: This browser cannot record the interview. Open this page in a current Chrome, Edge or Chromium.

  # Raters
  raters_title: Judging answers
  raters_simulated: Simulated data. This face is drawn, and shows no real person.
  raters_welcome: In each clip, a person answers yes or no to an item, such as a name. Some items are true of the person, and the others are irrelevant. The person was sometimes told to lie, so the word itself does not tell which. You first see {learn} clips with their labels, and then judge {test} others.
  rater: Your rater code
  rater_help: To go on after a pause, type the same code again.
  learn_title: "Learning: clip {number} of {total}"
  test_title: "Judging: clip {number} of {total}"
  test_start: The next clips have no label. Say for each whether the item is true of the person. Once you start, you cannot go back to the labelled clips.
  critical: True item
  control: Irrelevant item
  replay: Replay
  previous: Previous
  next: Next
  clip_failed: This browser cannot play the clip. Open this page in a current Chrome, Edge or Chromium.
  rated: You have judged every clip. Thank you.
  save_ratings: Save the ratings
  ratings_saved: "Your browser is saving the file {file}. Please give it to the researcher."
  next_rater: Start with another rater
